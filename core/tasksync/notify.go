package tasksync

import (
	"context"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/waitqueue"
)

// A Notify tells waiters that something has changed, and carries no value. The
// zero value is ready to use.
type Notify struct {
	mu      waitqueue.Guard // guards the rest
	queue   waitqueue.Queue
	permits int              // calls of NotifyOne that nobody has collected
	all     waitqueue.Ticket // the last that was issued before the latest NotifyAll

	// The later futures that a NotifyAll has finished, by way of a cancelled wait.
	inherited map[waitqueue.Ticket]bool
}

// keptInherited is the size up to which the map is used again. A map never shrinks.
const keptInherited = 64

// Notified returns a future that finishes on a NotifyOne that falls to it, or on
// any NotifyAll after this call, even one before its first poll. So make the
// future, then check the condition, then await; and make a new one each time.
//
// Cancelling it passes a NotifyOne on to the next waiter. A NotifyAll that had
// reached it while it waited stays with its task, whose next Notified finishes at
// once. So a select loop misses none that came while it was waiting.
func (n *Notify) Notified() NotifiedFuture { return NotifiedFuture{n, n.mu.NewTicket()} }

// TryNotified takes the NotifyOne that is kept, and reports whether there was one.
func (n *Notify) TryNotified() bool { return n.notified(waitqueue.Caller{}) == nil }

// NotifyOne wakes the first waiter. If there is none, the notification is kept
// for the next; several that are kept count as one.
func (n *Notify) NotifyOne() {
	n.mu.Lock()
	n.permits++
	woken := n.queue.Update(n.permits, +1)
	n.keepOne()
	n.mu.UnlockAndWake(woken)
}

// NotifyAll finishes every future that Notified has returned so far. If one that
// was waiting is cancelled instead, its task's next Notified finishes in its place.
// Nothing else is kept for later futures.
func (n *Notify) NotifyAll() {
	n.mu.Lock()
	n.all = n.mu.LastTicket()
	if len(n.inherited) > keptInherited {
		n.inherited = nil
	}
	clear(n.inherited)
	granted := n.queue.Granted(n.permits)
	woken := n.queue.NotifyAll(&n.mu, n.permits)
	n.permits -= granted
	n.mu.UnlockAndWake(woken)
}

// keepOne counts the notifications that no waiter was woken for as one.
func (n *Notify) keepOne() { n.permits = min(n.permits, n.queue.Granted(n.permits)+1) }

func (n *Notify) notified(c waitqueue.Caller) error {
	if !c.Proceed() {
		return core.ErrPending
	}
	n.mu.Lock()
	if n.queue.TakeNotified(c) || c.Ticket != 0 && c.Ticket <= n.all {
		if c.Ticket > n.all {
			if n.inherited == nil {
				n.inherited = map[waitqueue.Ticket]bool{}
			}
			n.inherited[c.Ticket] = true
		}
		c.Finish(&n.mu, nil)
		return nil
	}
	n.keepOne()
	ok, woken := n.queue.Acquire(&n.mu, c, 1, n.permits)
	if !ok {
		n.mu.UnlockAndWake(woken)
		return core.ErrPending
	}
	n.permits--
	delete(n.inherited, c.Ticket) // the future was awaited again
	c.Finish(&n.mu, woken)
	return nil
}

// NotifiedFuture is the future of [Notify.Notified].
type NotifiedFuture struct {
	n      *Notify
	ticket waitqueue.Ticket
}

// Poll implements [core.Future].
func (f NotifiedFuture) Poll(cx *core.Context) (core.Void, error) {
	return f.attempt(waitqueue.InTask(cx, f.ticket))
}

// Wait blocks until the notification comes or ctx ends. It is for goroutines,
// not for tasks.
func (f NotifiedFuture) Wait(ctx context.Context) error {
	_, err := block(ctx, f, f.ticket, "NotifiedFuture.Wait", "Notified()")
	return err
}

// Cancel implements [core.Canceler].
func (f NotifiedFuture) Cancel() {
	if f.n != nil {
		f.n.mu.Lock()
		f.n.mu.UnlockAndWake(f.n.queue.Cancel(f.ticket))
	}
}

// Discard passes the notification on as a NotifyOne, unless it was a NotifyAll or
// there has been one since the future was made: every waiter has had that one. It
// implements [core.Discarder].
func (f NotifiedFuture) Discard(core.Void) {
	f.n.mu.Lock()
	reachedAll := f.ticket <= f.n.all || f.n.inherited[f.ticket]
	f.n.mu.Unlock()
	if !reachedAll {
		f.n.NotifyOne()
	}
}

func (f NotifiedFuture) attempt(c waitqueue.Caller) (core.Void, error) {
	return core.Void{}, f.n.notified(c)
}
