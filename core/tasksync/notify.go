package tasksync

import (
	"context"

	"github.com/rouse-rt/rouse/core"
)

// A Notify tells waiters that something has changed, and carries no value. The
// zero value is ready to use.
type Notify struct {
	gate  gate   // guards the rest
	queue queue  // a permit is a NotifyOne; at most one is kept
	all   ticket // the last that was issued before the latest NotifyAll
}

// Notified returns a future that finishes on a NotifyOne that falls to it, or on
// any NotifyAll after this call, even one before its first poll. So make the
// future, then check the condition, then await; and make a new one each time.
//
// Cancelling it passes a NotifyOne on to the next waiter. A NotifyAll stays with
// the future, and awaiting it again finishes at once.
func (n *Notify) Notified() NotifiedFuture { return NotifiedFuture{n, n.gate.ticket()} }

// TryNotified takes the NotifyOne that is kept, and reports whether there was one.
func (n *Notify) TryNotified() bool { return n.notified(trying()) == nil }

// NotifyOne wakes the first waiter. If there is none, the notification is kept
// for the next; several that are kept count as one.
func (n *Notify) NotifyOne() {
	n.gate.mu.Lock()
	n.unlock(n.queue.release(1))
}

// NotifyAll finishes every future that Notified has returned so far. Nothing is
// kept for later ones.
func (n *Notify) NotifyAll() {
	n.gate.mu.Lock()
	n.all = ticket(n.gate.tickets.Load())
	n.unlock(n.queue.dismiss())
}

func (n *Notify) unlock(woken core.Waker) {
	n.queue.permits = min(n.queue.permits, 1)
	n.gate.unlock(woken)
}

func (n *Notify) notified(c caller) error {
	if c.exhausted() {
		return c.postpone()
	}
	n.gate.mu.Lock()
	if c.ticket <= n.all {
		n.queue.remove(c.ticket)
	} else if !n.queue.acquire(c, 1) {
		n.gate.mu.Unlock()
		return core.ErrPending
	}
	n.gate.mu.Unlock()
	c.spend()
	return nil
}

// NotifiedFuture is the future of [Notify.Notified].
type NotifiedFuture struct {
	n      *Notify
	ticket ticket
}

// Poll implements [core.Future].
func (f NotifiedFuture) Poll(cx *core.Context) (core.Void, error) {
	return f.attempt(inTask(cx, f.ticket))
}

// Wait blocks until the notification comes or ctx ends. It is for goroutines,
// not for tasks.
func (f NotifiedFuture) Wait(ctx context.Context) error {
	_, err := block(ctx, f, f.ticket)
	return err
}

// Cancel implements [core.Canceler].
func (f NotifiedFuture) Cancel() {
	if f.n != nil {
		f.n.gate.mu.Lock()
		f.n.unlock(f.n.queue.cancel(f.ticket))
	}
}

func (f NotifiedFuture) attempt(c caller) (core.Void, error) { return core.Void{}, f.n.notified(c) }
