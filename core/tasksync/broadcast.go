package tasksync

import (
	"context"

	"github.com/rouse-rt/rouse/core"
)

// A Broadcast gives every value to every subscriber, in order. It keeps one
// copy of the latest values however many subscribe, and never waits for a slow
// subscriber: that one gets a [*LagError]. Make one with [NewBroadcast].
type Broadcast[T any] struct {
	gate      gate  // guards all but capacity, and each Subscription's next
	receivers queue // never has a permit
	latest    []T   // value n is at n % capacity
	published uint64
	capacity  uint64
	closed    bool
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
	b.gate.mu.Lock()
	if b.closed {
		b.gate.mu.Unlock()
		return ErrClosed
	}
	if b.published < b.capacity {
		b.latest = append(b.latest, v)
	} else {
		b.latest[b.published%b.capacity] = v
	}
	b.published++
	b.gate.unlock(b.receivers.dismiss())
	return nil
}

// Close makes Publish fail. Subscribers still get what was published. It may be
// called any number of times.
func (b *Broadcast[T]) Close() {
	b.gate.mu.Lock()
	b.closed = true
	b.gate.unlock(b.receivers.dismiss())
}

// Subscribe returns a subscription to the values published from now on.
func (b *Broadcast[T]) Subscribe() *Subscription[T] {
	b.gate.mu.Lock()
	defer b.gate.mu.Unlock()
	return &Subscription[T]{b, b.published}
}

// A Subscription is a position in a [Broadcast]. The broadcast does not refer
// to it, so there is nothing to close.
type Subscription[T any] struct {
	b    *Broadcast[T]
	next uint64
}

// Recv returns a future for the next value. It gives a [*LagError] in place of
// values that are gone, and [ErrClosed] after the last one. Cancelling it loses
// neither a value nor such an error.
func (s *Subscription[T]) Recv() SubscriptionFuture[T] {
	return SubscriptionFuture[T]{s, s.b.gate.ticket()}
}

// TryRecv is Recv, but returns [ErrEmpty] where that would wait.
func (s *Subscription[T]) TryRecv() (T, error) {
	v, err := s.recv(trying())
	return v, instead(err, ErrEmpty)
}

func (s *Subscription[T]) recv(c caller) (v T, err error) {
	if c.exhausted() {
		return v, c.postpone()
	}
	b := s.b
	b.gate.mu.Lock()
	switch behind := b.published - s.next; {
	case behind > b.capacity:
		err = &LagError{behind - b.capacity}
		s.next = b.published - b.capacity
	case behind > 0:
		v = b.latest[s.next%b.capacity]
		s.next++
	case b.closed:
		err = ErrClosed
	default:
		// A grant here was for a value that another receive has taken.
		if b.receivers.acquire(c, 1) {
			b.receivers.acquire(c, 1)
		}
		b.gate.mu.Unlock()
		return v, core.ErrPending
	}
	b.receivers.remove(c.ticket)
	b.gate.mu.Unlock()
	c.spend()
	return v, err
}

// SubscriptionFuture is the future of [Subscription.Recv].
type SubscriptionFuture[T any] struct {
	s      *Subscription[T]
	ticket ticket
}

// Poll implements [core.Future].
func (f SubscriptionFuture[T]) Poll(cx *core.Context) (T, error) {
	return f.s.recv(inTask(cx, f.ticket))
}

// Wait blocks until there is a result or ctx ends. It is for goroutines, not
// for tasks.
func (f SubscriptionFuture[T]) Wait(ctx context.Context) (T, error) { return block(ctx, f, f.ticket) }

// Cancel implements [core.Canceler].
func (f SubscriptionFuture[T]) Cancel() {
	if f.s != nil {
		f.s.b.gate.cancel(&f.s.b.receivers, f.ticket)
	}
}

func (f SubscriptionFuture[T]) attempt(c caller) (T, error) { return f.s.recv(c) }
