package tasksync

import (
	"context"
	"math"
	"sync"
	"sync/atomic"

	"github.com/rouse-rt/rouse/core"
)

// A ticket is a future's identity, which a value cannot take from its address.
// They count from 1.
type ticket uint64

// A gate is the lock of a resource and the source of its tickets.
type gate struct {
	mu      sync.Mutex
	tickets atomic.Uint64 // the last one
}

func (g *gate) ticket() ticket { return ticket(g.tickets.Add(1)) }

// unlock unlocks, and then wakes woken, which may be nil.
func (g *gate) unlock(woken core.Waker) {
	g.mu.Unlock()
	if woken != nil {
		woken.Wake()
	}
}

// cancel cancels t's wait in q, which g guards.
func (g *gate) cancel(q *queue, t ticket) {
	g.mu.Lock()
	g.unlock(q.cancel(t))
}

// A caller is who attempts an operation.
type caller struct {
	ticket ticket
	waker  core.Waker    // nil if it does not get in line
	cx     *core.Context // nil outside a task
}

func inTask(cx *core.Context, t ticket) caller { return caller{t, cx.Waker(), cx} }

// trying is the caller of the forms that never wait. No future has its ticket.
func trying() caller { return caller{ticket: math.MaxUint64} }

// exhausted reports whether c is a task that has done enough for one poll.
func (c caller) exhausted() bool { return c.cx != nil && c.cx.Exhausted() }

// postpone has an exhausted task polled again.
func (c caller) postpone() error {
	c.cx.Spend() // fails, and wakes the task
	return core.ErrPending
}

// spend charges a task for an attempt that has a result. Waiting is free, so one
// poll can put any number of futures in line.
func (c caller) spend() {
	if c.cx != nil {
		c.cx.Spend()
	}
}

// wake wakes w in the cheapest way that c has.
func (c caller) wake(w core.Waker) {
	if c.cx != nil {
		c.cx.Wake(w)
	} else {
		w.Wake()
	}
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

// instead replaces ErrPending, for the forms that never wait.
func instead(err, refusal error) error {
	if err == core.ErrPending {
		return refusal
	}
	return err
}
