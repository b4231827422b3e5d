package core_test

import (
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
)

// bubble is run in virtual time. since gives the time from its start.
func bubble(t *testing.T, body func(t *testing.T, co *core.Co, since func() time.Duration)) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		run(t, func(co *core.Co) error {
			body(t, co, func() time.Duration { return time.Since(start) })
			return nil
		})
	})
}

func TestSleepAtTheEdges(t *testing.T) {
	for d, want := range map[time.Duration]time.Duration{
		math.MinInt64: 0, -1: 0, 0: 0,
		100 * time.Microsecond: time.Millisecond,
		time.Millisecond + 1:   2 * time.Millisecond,
		24 * 3650 * time.Hour:  24 * 3650 * time.Hour,
	} {
		bubble(t, func(t *testing.T, co *core.Co, since func() time.Duration) {
			until := core.Spawn(co.Context(), core.SleepUntil(time.Now().Add(d)))
			assert.NoError(t, core.Do(co, core.Sleep(d)))
			assert.Equal(t, want, since(), d)
			assert.NoError(t, core.Do(co, until))
			assert.Equal(t, want, since(), d)
		})
	}
}

func TestLongestSleepNeitherFiresNorSpins(t *testing.T) {
	bubble(t, func(t *testing.T, co *core.Co, _ func() time.Duration) {
		cx := co.Context()
		longest, latest := core.Spawn(cx, core.Sleep(math.MaxInt64)), core.Spawn(cx, core.SleepUntil(time.Unix(1<<60, 0)))
		assert.NoError(t, core.Do(co, core.Sleep(24*365*time.Hour)))
		assert.Less(t, co.Context().Executor().Stats().Sleeps, int64(10))
		for _, h := range []*core.JoinHandle[core.Void]{longest, latest} {
			h.Abort()
			assert.Equal(t, core.ErrCanceled, core.Do(co, h))
		}
	})
}

func TestSleepIsNeverEarlyOnTheRealClock(t *testing.T) {
	run(t, func(co *core.Co) error {
		for i := range 300 {
			core.Spawn(co.Context(), core.AsyncVoid(func(co *core.Co) error {
				d, start := time.Duration(i)*37*time.Microsecond, time.Now()
				assert.NoError(t, core.Do(co, core.Sleep(d)))
				assert.GreaterOrEqual(t, time.Since(start), d)
				return nil
			}))
		}
		return nil
	})
}

func TestResetMovesAWaitEitherWay(t *testing.T) {
	for _, d := range []time.Duration{time.Second, time.Hour} {
		bubble(t, func(t *testing.T, co *core.Co, since func() time.Duration) {
			timer := core.Sleep(time.Minute)
			waiter := core.Spawn(co.Context(), timer)
			yield(co)
			timer.Reset(d)
			assert.NoError(t, core.Do(co, waiter))
			assert.Equal(t, d, since())
			timer.ResetAt(time.Now().Add(d))
			assert.NoError(t, core.Do(co, timer))
			assert.Equal(t, 2*d, since())
		})
	}
}

func TestLastResetWins(t *testing.T) {
	bubble(t, func(t *testing.T, co *core.Co, since func() time.Duration) {
		timer := core.Sleep(time.Millisecond)
		for _, reset := range []func(){
			func() { timer.Reset(time.Second) },
			func() { timer.ResetAt(time.Now().Add(time.Second)) },
			func() { timer.Cancel(); timer.Reset(time.Second) },
		} {
			timer.Reset(time.Millisecond)
			_, err := timer.Poll(co.Context())
			assert.Equal(t, core.ErrPending, err)
			for i := range 100 {
				timer.Reset(time.Duration(i) * time.Minute)
			}
			start := since()
			reset()
			assert.NoError(t, core.Do(co, timer))
			assert.Equal(t, time.Second, since()-start)
		}
	})
}

func TestTimerOutlivesOneOfTwoWaiters(t *testing.T) {
	bubble(t, func(t *testing.T, co *core.Co, since func() time.Duration) {
		timer := core.Sleep(time.Second)
		first, second := core.Spawn(co.Context(), timer), core.Spawn(co.Context(), timer)
		yield(co)
		first.Abort()
		yield(co)
		yield(co)
		timer.Cancel() // as a race does to an arm that it never polled
		assert.NoError(t, core.Do(co, second))
		assert.Equal(t, time.Second, since())
	})
}

func TestTimerOfAnotherExecutorIsAnError(t *testing.T) {
	timer := core.Sleep(time.Hour)
	pollOnce := func(want error) {
		run(t, func(co *core.Co) error {
			_, err := timer.Poll(co.Context())
			assert.Equal(t, want, err)
			return nil
		})
	}
	pollOnce(core.ErrPending)
	pollOnce(core.ErrWrongExecutor)
	timer.Cancel()
	pollOnce(core.ErrPending)
}

func TestTimeoutFiresBesideAChildThatSpendsTheBudget(t *testing.T) {
	for _, d := range []time.Duration{0, 5 * time.Millisecond} {
		timeout := core.Sleep(d)
		run(t, func(co *core.Co) error {
			return core.Do(co, core.PollFunc[core.Void](func(cx *core.Context) (core.Void, error) {
				for err := error(nil); err == nil; {
					_, err = core.Sleep(0).Poll(cx)
				}
				return timeout.Poll(cx)
			}))
		})
	}
}

func TestIntervalNeitherDriftsNorBursts(t *testing.T) {
	bubble(t, func(t *testing.T, co *core.Co, since func() time.Duration) {
		start, iv := time.Now(), core.NewInterval(100*time.Millisecond)
		var came, scheduled []int64
		for _, work := range []time.Duration{30, 350, 0, 0, 0} {
			at, err := core.Await(co, iv.Tick())
			assert.NoError(t, err)
			came, scheduled = append(came, since().Milliseconds()), append(scheduled, at.Sub(start).Milliseconds())
			time.Sleep(work * time.Millisecond)
		}
		assert.Equal(t, []int64{100, 200, 550, 600, 700}, came)
		assert.Equal(t, []int64{100, 200, 300, 600, 700}, scheduled)
	})
}

func TestIntervalAtTheEdges(t *testing.T) {
	bubble(t, func(t *testing.T, co *core.Co, since func() time.Duration) {
		assert.ErrorContains(t, core.Do(co, core.NewInterval(0).Tick()), "positive")
		assert.ErrorContains(t, core.Do(co, core.NewInterval(-1).Tick()), "positive")

		iv := core.NewInterval(100 * time.Microsecond)
		cancelled := core.Spawn(co.Context(), iv.Tick())
		yield(co)
		cancelled.Abort()
		assert.Error(t, core.Do(co, cancelled))
		for range 3 {
			assert.NoError(t, core.Do(co, iv.Tick()))
		}
		assert.Equal(t, 3*time.Millisecond, since())
	})
}
