package tasksync_test

import (
	"context"
	"runtime"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/tasksync"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// inTask runs body, and the tasks that it spawns, to their end.
func inTask(t require.TestingT, body func(co *core.Co)) {
	ex := core.NewExecutor()
	defer ex.Close()
	_, err := core.BlockOn(ex, core.AsyncVoid(func(co *core.Co) error {
		body(co)
		return nil
	}))
	require.NoError(t, err)
}

// inVirtualTime is inTask where no grant expires unless the test sleeps, and a
// hang fails.
func inVirtualTime(t *testing.T, body func(t *testing.T, co *core.Co)) {
	synctest.Test(t, func(t *testing.T) { inTask(t, func(co *core.Co) { body(t, co) }) })
}

func yield(co *core.Co) { _ = core.Do(co, core.Yield(co.Context())) } // it cannot fail

// A probe stands in for a task, and counts its wakes.
type probe struct{ wakes int }

func (p *probe) Wake() { p.wakes++ }

// poll polls f once as p, with budget to spare.
func poll[T any, F core.Future[T]](co *core.Co, p *probe, f F) (T, error) {
	if !co.Context().Proceed() {
		yield(co)
	}
	return f.Poll(co.Context().WithWaker(p))
}

// A wait is any of the package's futures, without its value.
type wait struct {
	core.PollFunc[core.Void]
	discard func() // the last result
	poll    func(co *core.Co, p *probe) error
	block   func(ctx context.Context) error
	cancel  func()
}

func (w wait) Cancel() { w.cancel() }

func voidWait[F interface {
	core.Future[core.Void]
	core.Canceler
	Wait(context.Context) error
}](f F) wait {
	return erase(f, f.Wait)
}

func valueWait[F interface {
	core.Future[int]
	core.Canceler
	Wait(context.Context) (int, error)
}](f F) wait {
	return erase(f, func(ctx context.Context) error {
		_, err := f.Wait(ctx)
		return err
	})
}

func erase[T any, F core.Future[T]](f F, block func(context.Context) error) wait {
	var last T
	return wait{
		PollFunc: func(cx *core.Context) (_ core.Void, err error) {
			last, err = f.Poll(cx)
			return core.Void{}, err
		},
		discard: func() { core.Discard(f, last) },
		poll: func(co *core.Co, p *probe) error {
			_, err := poll(co, p, f)
			return err
		},
		block:  block,
		cancel: func() { core.Cancel(f) },
	}
}

// A resource is one way to wait, with nothing to be had at first.
type resource struct {
	wait func() wait
	give func()      // lets one wait finish
	try  func() bool // the form that never waits
}

var resources = map[string]func(t *testing.T) resource{
	"Recv": func(t *testing.T) resource {
		ch := tasksync.NewChan[int](1)
		return resource{
			func() wait { return valueWait(ch.Recv()) },
			func() { require.NoError(t, ch.TrySend(1)) },
			func() bool { _, err := ch.TryRecv(); return err == nil },
		}
	},
	"Send": func(t *testing.T) resource {
		ch := tasksync.NewChan[int](1)
		require.NoError(t, ch.TrySend(1))
		return resource{
			func() wait { return voidWait(ch.Send(1)) },
			func() { _, err := ch.TryRecv(); require.NoError(t, err) },
			func() bool { return ch.TrySend(1) == nil },
		}
	},
	"Lock": func(t *testing.T) resource {
		var mu tasksync.Mutex
		require.True(t, mu.TryLock())
		return resource{func() wait { return voidWait(mu.Lock()) }, mu.Unlock, mu.TryLock}
	},
	"Acquire": func(t *testing.T) resource {
		s := tasksync.NewSemaphore(3)
		require.True(t, s.TryAcquire(3))
		return resource{
			func() wait { return voidWait(s.Acquire(2)) },
			func() { s.Release(2) },
			func() bool { return s.TryAcquire(2) },
		}
	},
	"Notified": func(*testing.T) resource {
		var n tasksync.Notify
		return resource{func() wait { return voidWait(n.Notified()) }, n.NotifyOne, n.TryNotified}
	},
	"Subscription": func(t *testing.T) resource {
		b := tasksync.NewBroadcast[int](1)
		sub := b.Subscribe()
		return resource{
			func() wait { return valueWait(sub.Recv()) },
			func() { require.NoError(t, b.Publish(1)) },
			func() bool { _, err := sub.TryRecv(); return err == nil },
		}
	},
}

func eachResource(t *testing.T, test func(t *testing.T, co *core.Co, r resource)) {
	for name, open := range resources {
		t.Run(name, func(t *testing.T) { inVirtualTime(t, func(t *testing.T, co *core.Co) { test(t, co, open(t)) }) })
	}
}

// eachLine leaves out the broadcast, which wakes all and sets nothing aside.
func eachLine(t *testing.T, test func(t *testing.T, co *core.Co, r resource)) {
	for name, open := range resources {
		if name != "Subscription" {
			t.Run(name, func(t *testing.T) { inVirtualTime(t, func(t *testing.T, co *core.Co) { test(t, co, open(t)) }) })
		}
	}
}

// lineUp has n tasks wait for r.
func lineUp(t *testing.T, co *core.Co, r resource, n int) ([]wait, []probe) {
	waits, tasks := make([]wait, n), make([]probe, n)
	for i := range waits {
		waits[i] = r.wait()
		require.Equal(t, core.ErrPending, waits[i].poll(co, &tasks[i]))
	}
	return waits, tasks
}

// afresh makes a new future for each poll, and cancels none.
func afresh(r resource) core.Future[core.Void] {
	return core.PollFunc[core.Void](func(cx *core.Context) (core.Void, error) { return r.wait().Poll(cx) })
}

func liveBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the first only ages what pools hold
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}
