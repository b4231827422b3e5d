package future_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
)

func untilCanceled(ctx context.Context) (int, error) {
	<-ctx.Done()
	return 0, ctx.Err()
}

func one(context.Context) (int, error) { return 1, nil }

func TestBlockingCapturesPanicsAndGoexit(t *testing.T) {
	var log logBook
	inTask(t, func(t *testing.T, co *core.Co) {
		pool := future.NewPool(1)
		for want, fail := range map[error]func(){errBoom: func() { panic(errBoom) }, nil: runtime.Goexit} {
			var failure *core.PanicError
			require.ErrorAs(t, core.Do(co, future.BlockingOn(pool, func(context.Context) (int, error) {
				fail()
				return 0, nil
			})), &failure)
			assert.Equal(t, want, failure.Unwrap())
			assert.Contains(t, string(failure.Stack), "blocking_test.go")
		}
		assert.NoError(t, core.Do(co, future.BlockingOn(pool, one)), "the room is given back")
	}, core.WithLogger(log.logger()))
	assert.Equal(t, 2, strings.Count(log.String(), "blocking call failed"))
}

func TestCancellingEndsTheContextAndWithdrawsAWaitingCall(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		pool := future.NewPool(1)
		unwanted := func(context.Context) (int, error) { t.Error("called"); return 0, nil }
		core.Cancel(future.BlockingOn(pool, unwanted))
		first := begin(t, co, future.BlockingOn(pool, func(ctx context.Context) (int, error) {
			defer time.Sleep(time.Minute) // slow to give up
			return untilCanceled(ctx)
		}))
		core.Cancel(begin(t, co, future.BlockingOn(pool, unwanted)))

		start := time.Now()
		core.Cancel(first)
		assert.Zero(t, time.Since(start))
		assert.NoError(t, core.Do(co, future.BlockingOn(pool, one)))
		assert.Equal(t, time.Minute, time.Since(start))
	})
}

func TestCallsRunInOrderWithinTheBound(t *testing.T) {
	type blocking = func(func(context.Context) (time.Duration, error)) core.Future[time.Duration]
	pool := future.NewPool(3)
	for limit, call := range map[int]blocking{
		256: future.Blocking[time.Duration],
		3: func(fn func(context.Context) (time.Duration, error)) core.Future[time.Duration] {
			return future.BlockingOn(pool, fn)
		},
	} {
		inTask(t, func(t *testing.T, co *core.Co) {
			start, calls := time.Now(), make([]core.Future[time.Duration], 1000)
			for i := range calls {
				calls[i] = call(func(context.Context) (time.Duration, error) {
					defer time.Sleep(time.Second)
					return time.Since(start), nil
				})
			}
			began, err := core.Await(co, future.JoinAll(calls))
			require.NoError(t, err)
			for i, at := range began {
				require.Equal(t, time.Duration(i/limit)*time.Second, at, "call %d", i)
			}
		})
	}
}

func TestAFullExecutorHoldsUpNobodyElseAndSaysSo(t *testing.T) {
	var log logBook
	inTask(t, func(t *testing.T, co *core.Co) {
		var g future.Group[int]
		defer g.Close()
		var started atomic.Int32
		for range 300 {
			g.Spawn(co.Context(), future.Blocking(func(ctx context.Context) (int, error) {
				started.Add(1)
				return untilCanceled(ctx)
			}))
		}
		require.NoError(t, core.Do(co, core.Sleep(time.Second)))
		synctest.Wait()
		assert.EqualValues(t, 256, started.Load())
		assert.Empty(t, log.String())

		// From a pool of its own, a call runs another executor, which has its own bound.
		assert.NoError(t, core.Do(co, future.BlockingOn(future.NewPool(1), func(context.Context) (int, error) {
			return core.BlockOn(newExecutor(t), future.Blocking(one))
		})))
		require.NoError(t, core.Do(co, core.Sleep(time.Hour)))
	}, core.WithLogger(log.logger()))
	assert.Equal(t, 1, strings.Count(log.String(), "future.Pool"))
	assert.Contains(t, log.String(), "TestAFullExecutorHoldsUpNobodyElseAndSaysSo")
}

func TestAPoolNeedsRoom(t *testing.T) {
	assert.Panics(t, func() { future.NewPool(0) })
}

func TestContextOutlivesABlockingCallThatSucceeds(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		call := future.Blocking(func(ctx context.Context) (context.Context, error) { return ctx, nil })
		ctx, err := core.Await(co, future.Timeout(time.Hour, call))
		assert.NoError(t, errors.Join(err, ctx.Err()))
	})
}

func TestValueOfABlockingCallThatNobodyGetsIsReleased(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		released := make(chan time.Duration, 3)
		after := func(d time.Duration) core.Future[time.Duration] {
			return future.OnDiscard(future.Blocking(func(context.Context) (time.Duration, error) {
				time.Sleep(d)
				return d, nil
			}), func(d time.Duration) { released <- d })
		}
		// One has been taken by the join, one comes after the cancellation, and one is never looked at.
		assert.Error(t, core.Do(co, future.Timeout(time.Minute, future.Join(after(time.Second), after(time.Hour)))))
		unseen := after(0)
		_, err := unseen.Poll(co.Context())
		assert.NoError(t, core.Do(co, core.Sleep(2*time.Hour)))
		if err == nil {
			core.Discard(unseen, 0)
		}
		core.Cancel(unseen)
		assert.Equal(t, []time.Duration{time.Second, time.Hour, 0}, []time.Duration{<-released, <-released, <-released})
	})
}
