package waitqueue

import (
	"sync"
	"sync/atomic"

	"github.com/rouse-rt/rouse/core"
)

// A Ticket lets a future find its place in Cancel, which is given no waker.
// Tickets count from 1.
type Ticket uint64

// A Guard is the mutex of a queue's owner, and the source of its tickets.
type Guard struct {
	sync.Mutex
	tickets atomic.Uint64
}

// NewTicket returns the next ticket. It needs no lock.
func (g *Guard) NewTicket() Ticket { return Ticket(g.tickets.Add(1)) }

// LastTicket returns the latest ticket that NewTicket has returned.
func (g *Guard) LastTicket() Ticket { return Ticket(g.tickets.Load()) }

// UnlockAndWake unlocks, and then wakes woken, which may be nil.
func (g *Guard) UnlockAndWake(woken core.Waker) {
	g.Unlock()
	if woken != nil {
		woken.Wake()
	}
}

// A Caller is who attempts an operation. The zero Caller never waits.
type Caller struct {
	Ticket Ticket
	Waker  core.Waker    // nil if it does not get in line
	cx     *core.Context // nil outside a task
}

// InTask returns the caller for a poll of the future that has ticket t.
func InTask(cx *core.Context, t Ticket) Caller { return Caller{t, cx.Waker(), cx} }

// Proceed is [core.Context.Proceed]. Only a task has a budget.
func (c Caller) Proceed() bool { return c.cx == nil || c.cx.Proceed() }

// Finish ends an attempt that has a result: it unlocks g, wakes woken, and
// charges a task for one operation.
func (c Caller) Finish(g *Guard, woken core.Waker) {
	if c.cx == nil {
		g.UnlockAndWake(woken)
		return
	}
	g.Unlock()
	if c.cx.Spend(); woken != nil {
		c.cx.Wake(woken)
	}
}

func (c Caller) task() *core.Task {
	if c.cx == nil {
		return nil
	}
	return c.cx.Task()
}
