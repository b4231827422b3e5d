package core

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTimeWithoutACPUIsNotAStall(t *testing.T) {
	a := newKernelAlarm(func() {})
	defer a.close()
	a.set(time.Hour)
	var stop atomic.Bool
	defer stop.Store(true)
	for range 4 { // the counts are approximate
		go func() {
			for !stop.Load() {
			}
		}()
	}
	assert.Less(t, a.unstarved(time.Hour), time.Minute, "they have wanted a CPU, and not had an hour of it")
}
