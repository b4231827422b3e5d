package future_test

import (
	"runtime"
	"sync"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
)

// Each of these ends at the first error of any of its three children.
var siblings = map[string]func(a, b, c core.Future[int]) core.Future[int]{
	"Join": func(a, b, c core.Future[int]) core.Future[int] { return discard(future.Join(a, future.Join(b, c))) },
	"JoinAll": func(a, b, c core.Future[int]) core.Future[int] {
		return discard(future.JoinAll([]core.Future[int]{a, b, c}))
	},
	"Race":   func(a, b, c core.Future[int]) core.Future[int] { return future.Race(a, b, c) },
	"Select": func(a, b, c core.Future[int]) core.Future[int] { return discard(future.Select3(nil, a, b, c)) },
}

// eachPosition runs test with its first future in each place of each combinator.
func eachPosition(t *testing.T, test func(t *testing.T, co *core.Co, combine func(a, b, c core.Future[int]) core.Future[int])) {
	for name, combine := range siblings {
		t.Run(name, func(t *testing.T) {
			for shift := range 3 {
				inTask(t, func(t *testing.T, co *core.Co) {
					test(t, co, func(a, b, c core.Future[int]) core.Future[int] {
						fs := []core.Future[int]{a, b, c, a, b}[shift:]
						return combine(fs[0], fs[1], fs[2])
					})
				})
			}
		})
	}
}

func thenFail[T any](f core.Future[T]) core.Future[int] {
	return future.Map(f, func(T) (int, error) { return 0, errBoom })
}

func TestTheFirstErrorCancelsTheRest(t *testing.T) {
	eachPosition(t, func(t *testing.T, co *core.Co, combine func(a, b, c core.Future[int]) core.Future[int]) {
		a, b, c := watch(thenFail(core.Sleep(time.Second))), watch(after(time.Hour, 1)), watch(future.Never[int]())
		assert.Same(t, errBoom, core.Do(co, combine(a, b, c)))
		assert.Equal(t, []string{finished, canceled, canceled}, []string{a.state(), b.state(), c.state()})
	})
}

func TestNoChildStarvesAnother(t *testing.T) {
	eachPosition(t, func(t *testing.T, co *core.Co, combine func(a, b, c core.Future[int]) core.Future[int]) {
		f := watch(combine(thenFail(costly(1000, 0)), hog(), hog()))
		for f.state() == running && f.polls < 100 {
			if _, err := f.Poll(co.Context()); err == core.ErrPending {
				require.NoError(t, core.Do(co, core.Yield(co.Context())))
			}
		}
		assert.Equal(t, finished, f.state())
	})
}

func TestAPanicInPollCancelsEveryChildOnce(t *testing.T) {
	eachPosition(t, func(t *testing.T, co *core.Co, combine func(a, b, c core.Future[int]) core.Future[int]) {
		a, b, c := watch(panics()), watch(after(time.Hour, 1)), watch(after(time.Hour, 2))
		assert.ErrorIs(t, core.Do(co, core.Spawn(co.Context(), combine(a, b, c))), errBoom)
		assert.Equal(t, []string{canceled, canceled, canceled}, []string{a.state(), b.state(), c.state()})
	})
}

func TestAPanicInCancelStillCancelsTheOthersOnce(t *testing.T) {
	eachPosition(t, func(t *testing.T, co *core.Co, combine func(a, b, c core.Future[int]) core.Future[int]) {
		a, b, c := watch(thenFail(core.Sleep(time.Second))), watch(after(time.Hour, 1)), watch(after(time.Hour, 2))
		b.onCancel, c.onCancel = func() { panic("b") }, runtime.Goexit
		var failure *core.PanicError
		assert.ErrorAs(t, core.Do(co, core.Spawn(co.Context(), combine(a, b, c))), &failure)
		assert.Equal(t, []string{finished, canceled, canceled}, []string{a.state(), b.state(), c.state()})
	})
}

func TestAChildThatYieldsLetsOtherTasksRun(t *testing.T) {
	eachPosition(t, func(t *testing.T, co *core.Co, combine func(a, b, c core.Future[int]) core.Future[int]) {
		ran := false
		core.Spawn(co.Context(), future.Map(future.Ready(true), func(v bool) (int, error) { ran = v; return 0, nil }))
		yield := thenFail(core.Yield(co.Context()))
		assert.Same(t, errBoom, core.Do(co, combine(yield, future.Never[int](), future.Never[int]())))
		assert.True(t, ran)
	})
}

func TestACombinatorMayMoveToAnotherTask(t *testing.T) {
	eachPosition(t, func(t *testing.T, co *core.Co, combine func(a, b, c core.Future[int]) core.Future[int]) {
		f := combine(thenFail(core.Sleep(time.Second)), future.Never[int](), future.Never[int]())
		_, err := f.Poll(co.Context())
		require.Same(t, core.ErrPending, err)
		assert.Same(t, errBoom, core.Do(co, core.Spawn(co.Context(), f)))
	})
}

func TestJoinsRunTheirChildrenTogether(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		start := time.Now()
		all := future.JoinAll([]core.Future[int]{after(3*time.Second, 1), future.Ready(2), after(time.Second, 3)})
		both, err := core.Await(co, future.Join(all, after(2*time.Second, "x")))
		require.NoError(t, err)
		assert.Equal(t, future.Pair[[]int, string]{First: []int{1, 2, 3}, Second: "x"}, both)
		assert.WithinDuration(t, start.Add(3*time.Second), time.Now(), 2*time.Millisecond)
	})
}

func TestNothingToJoinOrRace(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		values, err := core.Await(co, future.JoinAll([]*core.Timer(nil)))
		assert.NoError(t, err)
		assert.Empty(t, values)
		assert.ErrorContains(t, core.Do(co, future.Race[int]()), "at least one")
	})
}

func TestRacePrefersTheEarliestOfThoseReady(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		loser := watch(future.Ready(2))
		v, err := core.Await(co, future.Race(new(core.Shared[int]), future.Ready(1), loser))
		assert.NoError(t, err)
		assert.Equal(t, 1, v)
		assert.Zero(t, loser.polls)
		assert.Equal(t, canceled, loser.state())
	})
}

func TestJoinAllPollsEachChildOnlyWhenWoken(t *testing.T) {
	const n = 100_000
	inTask(t, func(t *testing.T, co *core.Co) {
		promises, probes := make([]core.Shared[int], n), make([]*probe[int], n)
		for i := range probes {
			probes[i] = watch(&promises[i])
		}
		joined := core.Spawn(co.Context(), future.JoinAll(probes))
		require.NoError(t, core.Do(co, core.Sleep(time.Second))) // until all are waiting
		left := n
		core.Spawn(co.Context(), core.PollFunc[int](func(cx *core.Context) (int, error) {
			left--
			if promises[left].Complete(left, nil); left == 0 {
				return 0, nil
			}
			cx.Waker().Wake()
			return 0, core.ErrPending
		}))
		values, err := core.Await(co, joined)
		require.NoError(t, err)
		for i, p := range probes {
			if values[i] != i || p.polls != 2 {
				require.Failf(t, "wrong", "child %d gave %d after %d polls", i, values[i], p.polls)
			}
		}
	})
}

func TestJoinAllLosesNoWakeFromOtherGoroutines(t *testing.T) {
	blockOn(t, func(co *core.Co) {
		for range 200 {
			promises := make([]*core.Shared[int], 64)
			var wg sync.WaitGroup
			for i := range promises {
				promises[i] = new(core.Shared[int])
				wg.Go(func() { promises[i].Complete(i, nil) })
			}
			require.NoError(t, core.Do(co, future.Timeout(time.Minute, future.JoinAll(promises))))
			wg.Wait()
		}
	})
}

func TestALongLivedArmForgetsOldRaces(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		var stopping core.Shared[int]
		var wakers []core.Waker
		spy := core.PollFunc[int](func(cx *core.Context) (int, error) {
			wakers = append(wakers, cx.Waker())
			return stopping.Poll(cx)
		})
		require.NoError(t, core.Do(co, future.Race(spy, future.Ready(1))))
		require.Len(t, wakers, 1)
		assert.True(t, wakers[0].(interface{ Done() bool }).Done(), "a WakerSet would keep it")
	})
}

func TestAFailedJoinLetsGoOfItsValues(t *testing.T) {
	type big [64]int
	inTask(t, func(t *testing.T, co *core.Co) {
		var values []weak.Pointer[big]
		fresh := core.PollFunc[*big](func(*core.Context) (*big, error) {
			v := new(big)
			values = append(values, weak.Make(v))
			return v, nil
		})
		failed := future.Fail[*big](errBoom)
		pair, all := future.Join(fresh, failed), future.JoinAll([]core.Future[*big]{fresh, failed})
		require.Error(t, core.Do(co, pair))
		require.Error(t, core.Do(co, all))
		runtime.GC()
		require.Len(t, values, 2)
		assert.Nil(t, values[0].Value())
		assert.Nil(t, values[1].Value())
		runtime.KeepAlive(pair)
		runtime.KeepAlive(all)
	})
}
