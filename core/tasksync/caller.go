package tasksync

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/rouse-rt/rouse/core"
)

// A ticket is a future's identity, which a value cannot take from its address.
// Zero is nobody's.
type ticket uint64

// A gate is the lock of a resource and the source of its tickets.
type gate struct {
	mu      sync.Mutex
	tickets atomic.Uint64 // the last one
}

func (g *gate) ticket() ticket { return ticket(g.tickets.Add(1)) }

// unlock unlocks, and then wakes. Outside a task cx is nil.
func (g *gate) unlock(cx *core.Context, woken *wakeups) {
	g.mu.Unlock()
	if woken.first != (core.WakerSet{}) {
		woken.wake(cx)
	}
}

// cancel cancels t's wait in q, which g guards.
func (g *gate) cancel(q *queue, t ticket) {
	var woken wakeups
	g.mu.Lock()
	q.cancel(t, &woken)
	g.unlock(nil, &woken)
}

// A caller is who attempts an operation. The zero value never waits.
type caller struct {
	ticket ticket
	waker  core.Waker
	cx     *core.Context // nil outside a task
}

func inTask(cx *core.Context, t ticket) caller { return caller{t, cx.Waker(), cx} }

// overBudget reports whether the task has done enough for one poll, and has
// been woken to go on later.
func overBudget(cx *core.Context) bool { return cx.Exhausted() && !cx.Spend() }

// spend charges the task for an attempt that had a result. Waiting is free, so
// that one poll can put any number of futures in line.
func spend(cx *core.Context, err error) error {
	if err != core.ErrPending {
		cx.Spend()
	}
	return err
}

// An operation is a future as a goroutine sees it.
type operation[T any] interface {
	attempt(c caller) (T, error)
	Cancel()
}

// block repeats op on the calling goroutine until it has a result or ctx ends.
func block[T any, Op operation[T]](ctx context.Context, op Op, t ticket) (v T, err error) {
	if ctx.Err() == nil {
		if v, err = op.attempt(caller{ticket: t}); err != core.ErrPending {
			return v, err
		}
		// Never pooled: a channel belongs to the synctest bubble that made it.
		woken := make(bell, 1)
		for ctx.Err() == nil {
			if v, err = op.attempt(caller{ticket: t, waker: woken}); err != core.ErrPending {
				return v, err
			}
			select {
			case <-woken:
			case <-ctx.Done():
			}
		}
	}
	op.Cancel()
	return v, ctx.Err()
}

// A bell wakes a goroutine.
type bell chan struct{}

func (b bell) Wake() {
	select {
	case b <- struct{}{}:
	default:
	}
}

// instead replaces ErrPending, for the forms that never wait.
func instead(err, refusal error) error {
	if err == core.ErrPending {
		return refusal
	}
	return err
}
