package tasksync

import (
	"context"
	"slices"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/waitqueue"
)

// A Broadcast gives every value to every subscriber, in order. It keeps one
// copy of the latest values however many subscribe, and never waits for a slow
// subscriber: that one gets a [*LagError]. Make one with [NewBroadcast].
type Broadcast[T any] struct {
	mu        waitqueue.Guard // guards all but capacity, and each Subscription
	latest    []T             // value n is at n % capacity
	published uint64
	capacity  uint64
	closed    bool

	// Each subscription has its own queue, which for one task needs no lookup.
	waiting []*Subscription[T] // those that have waited since the last Publish
	sweepAt int                // the length at which to drop those that wait no more
}

// NewBroadcast returns a broadcast whose subscribers may fall capacity values
// behind and miss none. It panics if capacity is less than 1.
func NewBroadcast[T any](capacity int) *Broadcast[T] {
	mustBePositive("a broadcast's capacity", capacity)
	return &Broadcast[T]{capacity: uint64(capacity)}
}

// Publish gives v to the subscribers there are, or returns [ErrClosed]. It never
// waits, so a task that publishes more than the capacity in one go yields in
// between, to let the subscribers on its executor keep up.
func (b *Broadcast[T]) Publish(v T) error {
	if b.capacity == 0 {
		panic("tasksync: Publish on a Broadcast that NewBroadcast did not make")
	}
	b.mu.Lock()
	if b.closed {
		b.mu.Unlock()
		return ErrClosed
	}
	if b.published < b.capacity {
		b.latest = append(b.latest, v)
	} else {
		b.latest[b.published%b.capacity] = v
	}
	b.published++
	b.mu.UnlockAndWake(b.wakeAll())
	return nil
}

// Close makes Publish fail. Subscribers still get what was published. It may be
// called any number of times.
func (b *Broadcast[T]) Close() {
	b.mu.Lock()
	b.closed = true
	b.mu.UnlockAndWake(b.wakeAll())
}

// minSweep is the number of waiting subscriptions that is not worth a sweep.
const minSweep = 64

// wakeAll ends every wait, and returns whom to wake.
func (b *Broadcast[T]) wakeAll() (woken core.Waker) {
	for _, s := range b.waiting {
		woken, s.listed = waitqueue.Combine(woken, s.receivers.WakeAll()), false
	}
	b.sweepAt = 2 * len(b.waiting)
	clear(b.waiting)
	if b.waiting = b.waiting[:0]; cap(b.waiting) > 8*max(b.sweepAt, minSweep) {
		b.waiting = nil // it dates from a burst
	}
	return woken
}

// sweep keeps b.waiting in proportion to the waits that go on while nothing is
// published. It returns whom to wake.
func (b *Broadcast[T]) sweep() (woken core.Waker) {
	if len(b.waiting) < max(b.sweepAt, minSweep) {
		return nil
	}
	b.waiting = slices.DeleteFunc(b.waiting, func(s *Subscription[T]) bool {
		woken = waitqueue.Combine(woken, s.receivers.Update(0, 0)) // drops ended tasks
		s.listed = s.receivers.Waiting(0)
		return !s.listed
	})
	b.sweepAt = 2 * len(b.waiting)
	return woken
}

// Subscribe returns a subscription to the values published from now on.
func (b *Broadcast[T]) Subscribe() *Subscription[T] {
	b.mu.Lock()
	defer b.mu.Unlock()
	return &Subscription[T]{b: b, next: b.published}
}

// A Subscription is a position in a [Broadcast]. The broadcast forgets one that
// does not wait, so there is nothing to close.
type Subscription[T any] struct {
	b         *Broadcast[T]
	next      uint64
	last      waitqueue.Ticket // of the receive that took value next-1, if it can be undone
	receivers waitqueue.Queue  // never has a permit
	listed    bool             // in b.waiting
}

// Recv returns a future for the next value. It gives a [*LagError] in place of
// values that are gone, and [ErrClosed] after the last one. Cancelling it loses
// neither a value nor such an error.
func (s *Subscription[T]) Recv() SubscriptionFuture[T] {
	return SubscriptionFuture[T]{s, s.b.mu.NewTicket()}
}

// TryRecv is Recv, but returns [ErrEmpty] where that would wait.
func (s *Subscription[T]) TryRecv() (T, error) {
	v, err := s.recv(waitqueue.Caller{})
	return v, replacePending(err, ErrEmpty)
}

func (s *Subscription[T]) recv(c waitqueue.Caller) (v T, err error) {
	if !c.Proceed() {
		return v, core.ErrPending
	}
	b := s.b
	b.mu.Lock()
	switch behind := b.published - s.next; {
	case behind > b.capacity:
		err = &LagError{behind - b.capacity}
		s.next, s.last = b.published-b.capacity, 0
	case behind > 0:
		v = b.latest[s.next%b.capacity]
		s.next, s.last = s.next+1, c.Ticket
	case b.closed:
		err = ErrClosed
	default:
		_, woken := s.receivers.Acquire(&b.mu, c, 1, 0)
		if !s.listed && c.Waker != nil {
			woken = waitqueue.Combine(woken, b.sweep())
			b.waiting, s.listed = append(b.waiting, s), true
		}
		b.mu.UnlockAndWake(woken)
		return v, core.ErrPending
	}
	c.Finish(&b.mu, nil)
	return v, err
}

// SubscriptionFuture is the future of [Subscription.Recv].
type SubscriptionFuture[T any] struct {
	s      *Subscription[T]
	ticket waitqueue.Ticket
}

// Poll implements [core.Future].
func (f SubscriptionFuture[T]) Poll(cx *core.Context) (T, error) {
	return f.s.recv(waitqueue.InTask(cx, f.ticket))
}

// Wait blocks until there is a result or ctx ends. It is for goroutines, not
// for tasks.
func (f SubscriptionFuture[T]) Wait(ctx context.Context) (T, error) {
	return block(ctx, f, f.ticket, "SubscriptionFuture.Wait", "the subscription's Recv()")
}

// Cancel implements [core.Canceler].
func (f SubscriptionFuture[T]) Cancel() {
	if f.s != nil {
		f.s.b.mu.Lock()
		f.s.b.mu.UnlockAndWake(f.s.receivers.Cancel(f.ticket))
	}
}

// Discard steps the subscription back, so that its next receive has the value
// again. It does nothing if a later value has been received, which would then come
// twice. It implements [core.Discarder].
func (f SubscriptionFuture[T]) Discard(T) {
	var woken core.Waker
	s := f.s
	s.b.mu.Lock()
	if s.last == f.ticket {
		s.next, s.last = s.next-1, 0
		woken = s.receivers.WakeAll()
	}
	s.b.mu.UnlockAndWake(woken)
}

func (f SubscriptionFuture[T]) attempt(c waitqueue.Caller) (T, error) { return f.s.recv(c) }
