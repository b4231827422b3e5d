//go:build !race

package gentest

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
)

func TestAllocNoneForValueFuturesNestedCallsAndDefers(t *testing.T) {
	for name, f := range map[string]core.Future[core.Void]{
		"in place": pauseForeverFuture(pause{new(bool)}),
		"pooled":   pauseInTurnsFuture(pause{new(bool)}),
	} {
		assert.Zero(t, testing.AllocsPerRun(100, func() {
			for range 10 {
				if _, err := f.Poll(nil); err != core.ErrPending {
					t.Fatal(err)
				}
			}
		}), name)
	}
}
