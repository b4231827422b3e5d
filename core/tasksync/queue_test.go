package tasksync_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/tasksync"
)

func TestFirstComeFirstServed(t *testing.T) {
	eachLine(t, func(t *testing.T, co *core.Co, r resource) {
		waits, tasks := lineUp(t, co, r, 200)
		for i := range waits {
			require.Zero(t, tasks[i].wakes)
			r.give()
			require.Equal(t, 1, tasks[i].wakes)
			require.False(t, r.try(), "a newcomer took what a waiter was woken for")
			last := len(waits) - 1
			if i < last {
				require.Equal(t, core.ErrPending, waits[last].poll(co, &tasks[last]))
			}
			require.NoError(t, waits[i].poll(co, &tasks[i]))
		}
	})
}

func TestNewcomerQueuesBehindOlderWaitersOnceTheFirstHasLeft(t *testing.T) {
	eachLine(t, func(t *testing.T, co *core.Co, r resource) {
		waits, tasks := lineUp(t, co, r, 2)
		waits[0].cancel()
		_, late := lineUp(t, co, r, 1)
		r.give()
		assert.Equal(t, []probe{{0}, {1}}, tasks)
		assert.Zero(t, late[0].wakes)
	})
}

func TestCancelAfterWakePassesItOn(t *testing.T) {
	eachResource(t, func(t *testing.T, co *core.Co, r resource) {
		waits, tasks := lineUp(t, co, r, 3)
		r.give()
		for i := range waits {
			require.Equal(t, 1, tasks[i].wakes)
			waits[i].cancel()
		}
		assert.True(t, r.try(), "what they were woken for is lost")
		assert.False(t, r.try(), "it was doubled")
	})
}

func TestNextWaiterFinishesAfterWokenTaskIsAborted(t *testing.T) {
	inTask(t, func(co *core.Co) {
		ch := tasksync.NewChan[int](1)
		first, second := core.Spawn(co.Context(), ch.Recv()), core.Spawn(co.Context(), ch.Recv())
		require.NoError(t, core.Do(co, core.Yield(co.Context())))
		require.NoError(t, ch.TrySend(7))
		first.Abort()
		require.ErrorIs(t, core.Do(co, first), core.ErrCanceled)
		v, err := core.Await(co, second)
		require.NoError(t, err)
		assert.Equal(t, 7, v)
	})
}

func TestCancelOfAFutureThatIsNotWaitingDisturbsNobody(t *testing.T) {
	eachResource(t, func(t *testing.T, co *core.Co, r resource) {
		finished := r.wait()
		r.give()
		require.NoError(t, finished.poll(co, new(probe)))
		waits, tasks := lineUp(t, co, r, 2)
		for range 2 {
			r.wait().cancel()
			finished.cancel()
			waits[1].cancel()
		}
		assert.Equal(t, []probe{{0}, {0}}, tasks)
		r.give()
		assert.Equal(t, []probe{{1}, {0}}, tasks)
		assert.NoError(t, waits[0].poll(co, &tasks[0]))
	})
}

func TestCancelOfAZeroFuture(t *testing.T) {
	for _, f := range []core.Canceler{
		tasksync.SendFuture[int]{}, tasksync.RecvFuture[int]{}, tasksync.SubscriptionFuture[int]{},
		tasksync.AcquireFuture{}, tasksync.NotifiedFuture{},
	} {
		assert.NotPanics(t, f.Cancel)
	}
}

func TestCancelledFutureMayBeAwaitedAgain(t *testing.T) {
	eachResource(t, func(t *testing.T, co *core.Co, r resource) {
		w, task := r.wait(), new(probe)
		for range 3 {
			require.Equal(t, core.ErrPending, w.poll(co, task))
			w.cancel()
		}
		require.Equal(t, core.ErrPending, w.poll(co, task))
		r.give()
		assert.Equal(t, 1, task.wakes)
		assert.NoError(t, w.poll(co, task))
	})
}

func TestMovedFutureWakesItsNewTaskAndKeepsItsPlace(t *testing.T) {
	eachResource(t, func(t *testing.T, co *core.Co, r resource) {
		waits, _ := lineUp(t, co, r, 3)
		heirs := make([]probe, len(waits))
		for i := len(waits) - 1; i >= 0; i-- {
			require.Equal(t, core.ErrPending, waits[i].poll(co, &heirs[i]))
		}
		for i := range waits {
			r.give()
			require.Equal(t, 1, heirs[i].wakes)
			require.NoError(t, waits[i].poll(co, &heirs[i]))
		}
	})
}

func TestOneOfTwoTasksCancelsACopyOfAFuture(t *testing.T) {
	eachResource(t, func(t *testing.T, co *core.Co, r resource) {
		w, stays, leaves := r.wait(), new(probe), new(probe)
		require.Equal(t, core.ErrPending, w.poll(co, stays))
		require.Equal(t, core.ErrPending, w.poll(co, leaves))
		w.cancel()
		require.Equal(t, 1, stays.wakes)
		require.Equal(t, core.ErrPending, w.poll(co, stays))
		r.give()
		assert.Equal(t, 2, stays.wakes)
		assert.NoError(t, w.poll(co, stays))
	})
}

// A reentrant waker uses the resource that wakes it.
type reentrant struct {
	ch   *tasksync.Chan[int]
	seen int
}

func (r *reentrant) Wake() { r.seen = r.ch.Len() }

func TestWakersRunOutsideTheLock(t *testing.T) {
	inTask(t, func(co *core.Co) {
		w := &reentrant{ch: tasksync.NewChan[int](1)}
		_, err := w.ch.Recv().Poll(co.Context().WithWaker(w))
		require.Equal(t, core.ErrPending, err)
		require.NoError(t, core.Do(co, w.ch.Send(1)))
		assert.Equal(t, 1, w.seen)
	})
}

func TestGoroutineWaits(t *testing.T) {
	for name, open := range resources {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r, start := open(t), time.Now()
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				require.ErrorIs(t, r.wait().block(ctx), context.DeadlineExceeded)

				time.AfterFunc(time.Minute, r.give)
				require.NoError(t, r.wait().block(t.Context()), "the one that gave up is still in line")
				assert.Equal(t, 2*time.Minute, time.Since(start))

				r.give()
				require.ErrorIs(t, r.wait().block(ctx), context.DeadlineExceeded)
				assert.True(t, r.try(), "a wait whose context had ended consumed something")
			})
		})
	}
}

func TestTasksAndGoroutinesShareALineInVirtualTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu tasksync.Mutex
		var order []int
		start := time.Now()
		inTask(t, func(co *core.Co) {
			for id := range 4 {
				if id%2 == 0 {
					core.Spawn(co.Context(), core.AsyncVoid(func(co *core.Co) error {
						require.NoError(t, core.Do(co, mu.Lock()))
						defer mu.Unlock()
						order = append(order, id)
						return core.Do(co, core.Sleep(time.Hour))
					}))
				} else {
					go func() {
						assert.NoError(t, mu.Lock().Wait(t.Context()))
						defer mu.Unlock()
						order = append(order, id)
						time.Sleep(time.Hour)
					}()
				}
				require.NoError(t, core.Do(co, core.Sleep(time.Second)))
			}
			require.NoError(t, core.Do(co, mu.Lock()))
		})
		assert.Equal(t, []int{0, 1, 2, 3}, order)
		assert.InDelta(t, 4*time.Hour, time.Since(start), float64(time.Second))
	})
}

func TestAlwaysReadyResourceLetsOtherTasksRun(t *testing.T) {
	var mu tasksync.Mutex
	var n tasksync.Notify
	in, out, b := tasksync.NewChan[int](1), tasksync.NewChan[int](1), tasksync.NewBroadcast[int](1)
	sub := b.Subscribe()
	for name, step := range map[string]func(co *core.Co){
		"Send":         func(co *core.Co) { _ = core.Do(co, out.Send(1)); _, _ = out.TryRecv() },
		"Recv":         func(co *core.Co) { _ = in.TrySend(1); _ = core.Do(co, in.Recv()) },
		"Subscription": func(co *core.Co) { _ = b.Publish(1); _ = core.Do(co, sub.Recv()) },
		"Lock":         func(co *core.Co) { _ = core.Do(co, mu.Lock()); mu.Unlock() },
		"Notified":     func(co *core.Co) { n.NotifyOne(); _ = core.Do(co, n.Notified()) },
	} {
		inTask(t, func(co *core.Co) {
			ran := false
			core.Spawn(co.Context(), core.AsyncVoid(func(*core.Co) error { ran = true; return nil }))
			for range 1000 {
				step(co)
			}
			assert.True(t, ran, name)
		})
	}
}

func TestMisuseIsNamed(t *testing.T) {
	for want, misuse := range map[string]func(){
		"a channel's capacity is 0; it must be at least 1":        func() { tasksync.NewChan[int](0) },
		"a broadcast's capacity is -1; it must be at least 1":     func() { tasksync.NewBroadcast[int](-1) },
		"a semaphore's size is 0; it must be at least 1":          func() { tasksync.NewSemaphore(0) },
		"Release(1) of permits that are not held":                 func() { tasksync.NewSemaphore(2).Release(1) },
		"Release(-1) of permits that are not held":                func() { tasksync.NewSemaphore(2).Release(-1) },
		"Unlock of a Mutex that is not locked; was Lock awaited?": new(tasksync.Mutex).Unlock,
		"send on a Chan that NewChan did not make":                func() { _ = new(tasksync.Chan[int]).TrySend(1) },
		"Publish on a Broadcast that NewBroadcast did not make":   func() { _ = new(tasksync.Broadcast[int]).Publish(1) },
	} {
		assert.PanicsWithValue(t, "tasksync: "+want, misuse)
	}
}
