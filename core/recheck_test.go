package core_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
)

func TestCancellingTimersInEveryPollDoesNotSpin(t *testing.T) {
	for _, count := range []int{1, 20} {
		for _, inRace := range []bool{false, true} {
			bubble(t, func(t *testing.T, co *core.Co, since func() time.Duration) {
				timers, polls, at := make([]core.Timer, count), 0, time.Now().Add(time.Second)
				var f core.Future[core.Void] = core.PollFunc[core.Void](func(cx *core.Context) (_ core.Void, err error) {
					if polls++; polls == 1 {
						cx.Waker().Wake()
					} else if polls > 10 {
						return core.Void{}, nil
					}
					for i := range timers {
						timers[i].ResetAt(at)
						_, err = timers[i].Poll(cx)
					}
					for i := range timers {
						timers[i].Cancel()
						timers[i] = core.Timer{}
					}
					return core.Void{}, err
				})
				if inRace {
					f = future.Race(f)
				}
				assert.NoError(t, core.Do(co, f))
				assert.Equal(t, time.Second, since())
			})
		}
	}
}

func TestSecondWaiterOutlivesACancelInEveryPoll(t *testing.T) {
	for _, want := range []time.Duration{time.Second, time.Minute, time.Hour} {
		bubble(t, func(t *testing.T, co *core.Co, since func() time.Duration) {
			timer := core.Sleep(time.Minute)
			waiter := core.Spawn(co.Context(), core.PollFunc[core.Void](func(cx *core.Context) (core.Void, error) {
				defer timer.Cancel() // another future of this task gives up
				return timer.Poll(cx)
			}))
			assert.NoError(t, core.Do(co, core.Sleep(time.Millisecond)))
			timer.Reset(want - since())
			assert.NoError(t, core.Do(co, waiter))
			assert.Equal(t, want, since())
		})
	}
}
