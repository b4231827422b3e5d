package future_test

import (
	"context"
	"fmt"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
)

func TestAnErrorSkipsTheFunction(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		failed := future.Fail[string](errBoom)
		assert.Same(t, errBoom, core.Do(co, future.Map(failed, strconv.Atoi)))
		assert.Same(t, errBoom, core.Do(co, future.Then(failed, future.Ready[string])))
	})
}

func TestPendingAsAResultFailsInsteadOfHanging(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		for _, pending := range []error{core.ErrPending, fmt.Errorf("wrapped: %w", core.ErrPending)} {
			for _, f := range []core.Future[int]{
				future.Fail[int](pending),
				future.Map(future.Ready(1), func(int) (int, error) { return 0, pending }),
				future.Blocking(func(context.Context) (int, error) { return 0, pending }),
			} {
				assert.ErrorContains(t, core.Do(co, f), "given as a final result")
			}
		}
	})
}

func TestThenCancelsTheStepUnderWay(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		for limit, want := range map[time.Duration][2]string{
			1 * time.Second: {canceled, running}, // the second was never handed over
			3 * time.Second: {finished, canceled},
			5 * time.Second: {finished, finished},
		} {
			first, second := watch(after(2*time.Second, 1)), watch(after(2*time.Second, 2))
			_ = core.Do(co, future.Timeout(limit, future.Then(first, func(int) *probe[int] { return second })))
			assert.Equal(t, want, [2]string{first.state(), second.state()}, limit)
		}
	})
}

func TestPollingAfterTheEndFails(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		for name, wrap := range wrappers {
			p := watch(future.Ready(1))
			f := wrap(p)
			assert.NoError(t, core.Do(co, f), name)
			assert.ErrorContains(t, core.Do(co, f), "polled after", name)
			assert.Equal(t, finished, p.state(), name)
		}
		pair := future.Join(future.Ready(1), future.Ready(2))
		assert.NoError(t, core.Do(co, pair))
		assert.ErrorContains(t, core.Do(co, pair), "polled after")
	})
}

func TestCancellingReachesAChildThatWasNeverPolled(t *testing.T) {
	for name, wrap := range wrappers {
		p := watch(future.Never[int]())
		core.Cancel(wrap(p))
		assert.Equal(t, canceled, p.state(), name)
	}
}

func usersCode(*core.Co) (int, error) { return 0, nil }

func TestWrappersAreNamedForTheUsersCode(t *testing.T) {
	for name, wrap := range wrappers {
		assert.Contains(t, core.TaskName(wrap(core.Async(usersCode))), "usersCode", name)
	}
	assert.Contains(t, core.TaskName(future.Keep(core.Async(usersCode))), "usersCode")
	assert.Contains(t, core.TaskName(future.Map(future.Ready(""), strconv.Atoi)), "strconv.Atoi")
}

func discard[T any](f core.Future[T]) core.Future[int] {
	return future.Map(f, func(T) (int, error) { return 0, nil })
}

var wrappers = map[string]func(core.Future[int]) core.Future[int]{
	"Map":         discard[int],
	"Then":        func(f core.Future[int]) core.Future[int] { return future.Then(f, future.Ready[int]) },
	"Timeout":     func(f core.Future[int]) core.Future[int] { return future.Timeout(time.Hour, f) },
	"Deadline":    func(f core.Future[int]) core.Future[int] { return future.Deadline(time.Now().Add(time.Hour), f) },
	"WithContext": func(f core.Future[int]) core.Future[int] { return future.WithContext(context.Background(), f) },
	"Race":        func(f core.Future[int]) core.Future[int] { return future.Race(f) },
	"Join":        func(f core.Future[int]) core.Future[int] { return discard(future.Join(f, future.Ready(""))) },
	"JoinAll":     func(f core.Future[int]) core.Future[int] { return discard(future.JoinAll([]core.Future[int]{f})) },
}

func TestLoopOfThensTakesNoStack(t *testing.T) {
	for _, waits := range []bool{false, true} {
		inTask(t, func(t *testing.T, co *core.Co) {
			var loop func(n int) core.Future[int]
			loop = func(n int) core.Future[int] {
				if n == 0 {
					return future.Ready(runtime.Callers(0, make([]uintptr, 1000)))
				}
				var step core.Future[core.Void] = future.Ready(core.Void{})
				if waits {
					step = core.Yield(co.Context())
				}
				return future.Then(step, func(core.Void) core.Future[int] { return loop(n - 1) })
			}
			depth, err := core.Await(co, loop(10_000))
			assert.NoError(t, err)
			assert.Less(t, depth, 30)
		})
	}
}
