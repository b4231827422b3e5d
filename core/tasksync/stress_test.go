package tasksync_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/tasksync"
)

// An actor is a task or a goroutine that keeps cancelling its waits.
type actor struct {
	id      int
	co      *core.Co // nil on a goroutine
	rand    *rand.Rand
	cancels *atomic.Int64
}

const actors = 6 // of each role: two on each of two executors, and two goroutines

// cast runs each role on all its actors at once, and returns the cancels they made.
func cast(t *testing.T, roles ...func(a actor)) int64 {
	var cancels atomic.Int64
	var all sync.WaitGroup
	executors := []*core.Executor{core.NewExecutor(), core.NewExecutor()}
	for r, role := range roles {
		for id := range actors {
			a := actor{id: id, rand: rand.New(rand.NewPCG(uint64(r), uint64(id))), cancels: &cancels}
			if id%3 == 2 {
				all.Go(func() { role(a) })
				continue
			}
			core.Spawn(executors[id%3], core.AsyncVoid(func(co *core.Co) error {
				a.co = co
				role(a)
				return nil
			}))
		}
	}
	for _, ex := range executors {
		all.Go(func() {
			defer ex.Close()
			_, err := core.BlockOn(ex, core.Sleep(0))
			assert.NoError(t, err)
		})
	}
	all.Wait()
	return cancels.Load()
}

// persist makes futures until one has a result. It cancels many on the way,
// among them some that have been woken; the others wait as long as it takes, so
// that a lost wake hangs.
func persist[T any, F core.Future[T]](a actor, next func() F, block func(F, context.Context) (T, error)) (T, error) {
	for ; ; a.cancels.Add(1) {
		f, patient := next(), a.rand.IntN(2) == 0
		switch {
		case a.co == nil && patient:
			return block(f, context.Background())
		case a.co == nil:
			ctx, cancel := context.WithTimeout(context.Background(), time.Duration(a.rand.IntN(20_000)))
			v, err := block(f, ctx)
			if cancel(); err != context.DeadlineExceeded {
				return v, err
			}
		case patient:
			return core.Await(a.co, f)
		default:
			if v, err := f.Poll(a.co.Context()); err != core.ErrPending {
				return v, err
			}
			a.pause()
			core.Cancel(f)
		}
	}
}

func (a actor) pause() {
	if a.co == nil {
		runtime.Gosched()
	} else {
		_ = core.Do(a.co, core.Yield(a.co.Context())) // it cannot fail
	}
}

func withVoid[F any](wait func(F, context.Context) error) func(F, context.Context) (core.Void, error) {
	return func(f F, ctx context.Context) (core.Void, error) { return core.Void{}, wait(f, ctx) }
}

func TestStressEveryValueArrivesOnceAndInOrder(t *testing.T) {
	const each = 5000
	type message struct{ sender, n int }
	for _, capacity := range []int{1, 3, 32} {
		ch := tasksync.NewChan[message](capacity)
		var finished atomic.Int32
		var received [actors][actors][]int // by receiver and sender
		cancels := cast(t, func(a actor) {
			for n := range each {
				_, err := persist(a, func() tasksync.SendFuture[message] { return ch.Send(message{a.id, n}) },
					withVoid(tasksync.SendFuture[message].Wait))
				assert.NoError(t, err)
			}
			if finished.Add(1) == actors {
				ch.Close()
			}
		}, func(a actor) {
			for {
				m, err := persist(a, ch.Recv, tasksync.RecvFuture[message].Wait)
				if err != nil {
					assert.Equal(t, tasksync.ErrClosed, err)
					return
				}
				received[a.id][m.sender] = append(received[a.id][m.sender], m.n)
			}
		})
		assert.Greater(t, cancels, int64(100))
		for sender := range actors {
			var all []int
			for receiver := range actors {
				require.True(t, slices.IsSorted(received[receiver][sender]), "out of order")
				all = append(all, received[receiver][sender]...)
			}
			slices.Sort(all)
			require.Len(t, all, each)
			require.Len(t, slices.Compact(all), each, "a value came twice")
		}
	}
}

func TestStressPermitsAreNeitherLostNorDoubled(t *testing.T) {
	const size, rounds = 4, 2000
	s := tasksync.NewSemaphore(size)
	var inUse atomic.Int64
	var mu tasksync.Mutex
	guarded := 0
	cast(t, func(a actor) {
		for range rounds {
			n := 1 + a.rand.IntN(size)
			_, err := persist(a, func() tasksync.AcquireFuture { return s.Acquire(n) }, withVoid(tasksync.AcquireFuture.Wait))
			assert.NoError(t, err)
			assert.LessOrEqual(t, inUse.Add(int64(n)), int64(size))
			a.pause()
			inUse.Add(int64(-n))
			s.Release(n)
		}
	}, func(a actor) {
		for range rounds {
			_, err := persist(a, mu.Lock, withVoid(tasksync.AcquireFuture.Wait))
			assert.NoError(t, err)
			before := guarded
			a.pause()
			guarded = before + 1
			mu.Unlock()
		}
	})
	assert.True(t, s.TryAcquire(size))
	assert.True(t, mu.TryLock())
	assert.Equal(t, actors*rounds, guarded)
}

func TestStressOneNotificationGoesRound(t *testing.T) {
	const rounds = 2000
	var baton tasksync.Notify
	baton.NotifyOne()
	passes := 0
	cast(t, func(a actor) {
		for range rounds {
			_, err := persist(a, baton.Notified, withVoid(tasksync.NotifiedFuture.Wait))
			assert.NoError(t, err)
			passes++
			baton.NotifyOne()
		}
	})
	assert.Equal(t, actors*rounds, passes)
}

func TestStressEverySubscriberGetsOrIsToldOfEveryValue(t *testing.T) {
	const values = 20_000
	b := tasksync.NewBroadcast[int](8)
	var subs [actors]*tasksync.Subscription[int]
	for i := range subs {
		subs[i] = b.Subscribe()
	}
	go func() {
		defer b.Close()
		for n := range values {
			if assert.NoError(t, b.Publish(n)); n%5 == 0 {
				runtime.Gosched()
			}
		}
	}()
	cast(t, func(a actor) {
		for want := 0; ; {
			n, err := persist(a, subs[a.id].Recv, tasksync.SubscriptionFuture[int].Wait)
			if lag, ok := errors.AsType[*tasksync.LagError](err); ok {
				want += int(lag.Missed)
			} else if err != nil {
				assert.Equal(t, tasksync.ErrClosed, err)
				assert.Equal(t, values, want)
				return
			} else if want++; !assert.Equal(t, want-1, n) {
				return
			}
		}
	})
}
