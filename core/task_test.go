package core_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
)

// traced records the polls of a future, and the wakes of the waker that it sees.
type traced[T any] struct {
	name  string
	f     core.Future[T]
	trace *[]string
	task  core.Waker
}

func (t *traced[T]) Wake() {
	*t.trace = append(*t.trace, "wake "+t.name)
	t.task.Wake()
}

func (t *traced[T]) Poll(cx *core.Context) (T, error) {
	t.task = cx.Waker()
	v, err := t.f.Poll(cx.WithWaker(t))
	*t.trace = append(*t.trace, fmt.Sprintf("poll %s: %v, %v", t.name, v, err))
	return v, err
}

func TestJoinPollsAndWakesInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ex, _ := newExecutor(t)
		var trace []string
		start := time.Now()
		a := core.Spawn(ex, &traced[int]{name: "A", trace: &trace, f: core.Async(func(co *core.Co) (int, error) {
			return 42, core.Do(co, core.Sleep(time.Second))
		})})
		require.Empty(t, trace, "Spawn only queues")
		v, err := core.BlockOn(ex, &traced[int]{name: "B", trace: &trace, f: core.Async(func(co *core.Co) (int, error) {
			v, err := core.Await(co, a)
			return v + 100, err
		})})
		require.NoError(t, err)
		assert.Equal(t, 142, v)
		assert.Equal(t, time.Second, time.Since(start))
		assert.Equal(t, []string{
			"poll A: 0, rouse: pending",
			"poll B: 0, rouse: pending",
			"wake A",
			"poll A: 42, <nil>",
			"wake B",
			"poll B: 142, <nil>",
		}, trace)
		stats := ex.Stats()
		assert.Equal(t, core.Stats{Spawned: 2, Polls: 4, Sleeps: stats.Sleeps, DelaySamples: 1}, stats)
		assert.Contains(t, []int64{1, 2}, stats.Sleeps, "one sleep, and one more if the wheel files the timer again")
	})
}

func TestWokenTwiceIsPolledOnce(t *testing.T) {
	p := &probe{}
	run(t, func(co *core.Co) error {
		h := core.Spawn(co.Context(), p)
		yield(co)
		p.waker.Wake()
		p.waker.Wake()
		co.Context().Wake(p.waker)
		for range 5 {
			yield(co)
		}
		assert.Equal(t, 2, p.polls)
		h.Abort()
		return nil
	})
	assert.Equal(t, 2, p.polls)
	assert.Equal(t, 1, p.cancels)
}

func TestWakeDuringPollIsKept(t *testing.T) {
	ex, _ := newExecutor(t)
	v, err := core.BlockOn(ex, &probe{poll: func(p *probe, cx *core.Context) (int, error) {
		cx.Waker().Wake()
		if p.polls < 3 {
			return 0, core.ErrPending
		}
		return p.polls, nil
	}})
	require.NoError(t, err)
	assert.Equal(t, 3, v)
	assert.EqualValues(t, 3, ex.Stats().Polls, "the wake during the last poll is stale")
}

func TestStaleWakesDoNothing(t *testing.T) {
	p := endsAt(1)
	run(t, func(co *core.Co) error {
		h := core.Spawn(co.Context(), p)
		if err := core.Do(co, h); err != nil {
			return err
		}
		p.waker.Wake()
		h.Abort()
		yield(co)
		yield(co)
		return core.Do(co, h)
	})
	p.waker.Wake() // after Close too
	assert.Equal(t, 1, p.polls)
	assert.Zero(t, p.cancels)
}

func TestEveryFutureInATaskSeesItsWaker(t *testing.T) {
	inner, other := endsAt(1), endsAt(1)
	run(t, func(co *core.Co) error {
		core.Spawn(co.Context(), other)
		err := core.Do(co, core.AsyncVoid(func(co *core.Co) error { return core.Do(co, inner) }))
		assert.Same(t, co.Context().Waker(), inner.waker)
		return err
	})
	assert.IsType(t, &core.Task{}, inner.waker)
	assert.NotSame(t, inner.waker, other.waker)
}

func TestTasksRunInTheOrderTheyBecameReady(t *testing.T) {
	var order []int
	run(t, func(co *core.Co) error {
		for i := range 3 {
			core.Spawn(co.Context(), core.AsyncVoid(func(co *core.Co) error {
				order = append(order, i)
				yield(co)
				order = append(order, i)
				return nil
			}))
		}
		return nil
	})
	assert.Equal(t, []int{0, 1, 2, 0, 1, 2}, order)
}

func TestIdleExecutorSleeps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ex, _ := newExecutor(t)
		var s core.Shared[int]
		time.AfterFunc(time.Hour, func() { s.Complete(7, nil) })
		v, err := core.BlockOn(ex, &s)
		require.NoError(t, err)
		assert.Equal(t, 7, v)
		assert.Equal(t, core.Stats{Spawned: 1, Polls: 2, Sleeps: 1, DelaySamples: 1}, ex.Stats())
	})
}

func TestAbortBeforeFirstPollCancelsOnce(t *testing.T) {
	ex, _ := newExecutor(t)
	p := &probe{}
	h := core.Spawn(ex, p)
	h.Abort()
	h.Abort()
	_, err := core.BlockOn(ex, h)
	assert.Equal(t, core.ErrCanceled, err)
	assert.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, [2]int{0, 1}, [2]int{p.polls, p.cancels})
}

func TestCancelledWaitLeavesTheTaskRunning(t *testing.T) {
	run(t, func(co *core.Co) error {
		var gate core.Shared[int]
		worker := core.Spawn(co.Context(), &gate)
		waiter := core.Spawn(co.Context(), worker)
		yield(co)
		waiter.Abort()
		assert.ErrorIs(t, core.Do(co, waiter), core.ErrCanceled)
		gate.Complete(5, nil)
		v, err := core.Await(co, worker)
		assert.Equal(t, 5, v)
		return err
	})
}

func TestSharedWakesEveryWaiterAndKeepsTheFirstResult(t *testing.T) {
	var s core.Shared[int]
	var waiting, ended sync.WaitGroup
	for range 3 {
		ex, _ := newExecutor(t)
		waiting.Add(1)
		ended.Go(func() {
			_, err := core.BlockOn(ex, core.AsyncVoid(func(co *core.Co) error {
				var handles []*core.JoinHandle[int]
				for range 50 {
					handles = append(handles, core.Spawn(co.Context(), &s))
				}
				yield(co)
				waiting.Done()
				for _, h := range handles {
					v, _ := core.Await(co, h)
					assert.Equal(t, 1, v)
				}
				return nil
			}))
			assert.NoError(t, err)
		})
		ended.Go(func() {
			v, _ := s.Wait()
			assert.Equal(t, 1, v)
		})
	}
	waiting.Wait()
	assert.True(t, s.Complete(1, nil))
	assert.False(t, s.Complete(2, errors.New("late")))
	ended.Wait()
}

func TestPendingAsAFinalResultIsAFailure(t *testing.T) {
	var shared core.Shared[int]
	shared.Complete(0, core.ErrPending)
	for name, f := range map[string]core.Future[int]{
		"shared":    &shared,
		"coroutine": core.Async(func(*core.Co) (int, error) { return 0, core.ErrPending }),
		"wrapped":   core.PollFunc[int](func(*core.Context) (int, error) { return 0, fmt.Errorf("read: %w", core.ErrPending) }),
	} {
		ex, _ := newExecutor(t)
		_, err := core.BlockOn(ex, f)
		assert.ErrorContains(t, err, "final result", name)
		assert.NotErrorIs(t, err, core.ErrPending, name)
	}
}

func TestSpentBudgetLetsOthersRun(t *testing.T) {
	run(t, func(co *core.Co) error {
		ops := 0
		greedy := core.Spawn(co.Context(), core.PollFunc[int](func(cx *core.Context) (int, error) {
			for cx.Spend() {
				ops++
			}
			assert.True(t, cx.Exhausted())
			return 0, core.ErrPending
		}))
		yield(co)
		assert.Equal(t, 128, ops)
		yield(co)
		assert.Equal(t, 256, ops, "a spent task is woken, with a new budget")
		greedy.Abort()
		return core.Do(co, core.Sleep(time.Millisecond))
	})
}

type deferredFunc func(*core.Context)

func (f deferredFunc) RunDeferred(cx *core.Context) { f(cx) }

func TestDeferredWorkRunsWhenTheTaskWaitsOrEnds(t *testing.T) {
	var trace []string
	note := func(s string) deferredFunc { return func(*core.Context) { trace = append(trace, s) } }
	run(t, func(co *core.Co) error {
		co.Context().Defer(note("waited"))
		trace = append(trace, "body")
		yield(co)
		co.Context().Defer(deferredFunc(func(*core.Context) { panic("one of them") }))
		co.Context().Defer(note("ended"))
		trace = append(trace, "rest")
		return nil
	})
	assert.Equal(t, []string{"body", "waited", "rest", "ended"}, trace)
}

func TestMemoryReturnsAfterAMillionTasksAndTimers(t *testing.T) {
	const n = 1_000_000
	run(t, func(co *core.Co) error {
		var never core.Shared[core.Void]
		before := liveHeap()
		handles := make([]*core.JoinHandle[core.Void], n)
		for i := range handles {
			if i%10 == 0 {
				handles[i] = core.Spawn(co.Context(), &never)
			} else {
				handles[i] = core.Spawn(co.Context(), core.Sleep(time.Hour))
			}
		}
		yield(co)
		for _, h := range handles {
			h.Abort()
		}
		_ = core.Do(co, handles[n-1])
		for range n / 100 { // waiters that give up must not pile up either
			h := core.Spawn(co.Context(), &never)
			yield(co)
			h.Abort()
		}
		yield(co)
		assert.Less(t, liveHeap()-before, int64(256<<10))
		never.Complete(core.Void{}, nil)
		return nil
	})
}
