package pollerkit

import (
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
)

func TestHandoff(t *testing.T) {
	for name, c := range map[string]struct {
		procs int
		busy  time.Duration // how long the executor takes over the event
		pause time.Duration
	}{
		"lasts until the executor is done": {1, time.Millisecond, time.Millisecond},
		"gives up on a blocked executor":   {1, time.Hour, 4 * time.Millisecond},
		"is needless with two processors":  {2, time.Millisecond, 0},
	} {
		t.Run(name, func(t *testing.T) {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(c.procs))
			synctest.Test(t, func(t *testing.T) {
				b := NewBridge()
				defer b.Close()
				go func() { // the executor
					events := make([]core.Event, 1)
					_, err := b.Wait(events, -1)
					assert.NoError(t, err)
					time.Sleep(c.busy)
					_, err = b.Wait(events, 0)
					assert.NoError(t, err)
				}()
				synctest.Wait()

				start := time.Now()
				assert.Equal(t, c.pause > 0, b.Post(core.Event{Ready: core.Readable}))
				b.Handoff()
				assert.Equal(t, c.pause, time.Since(start))
				time.Sleep(2 * c.busy)
			})
		})
	}
}

func TestHandoffDoesNotWaitForABusyExecutor(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	synctest.Test(t, func(t *testing.T) {
		b, start := NewBridge(), time.Now()
		assert.False(t, b.Post(core.Event{Ready: core.Readable}))
		b.Handoff()
		assert.Zero(t, time.Since(start))
	})
}
