package tasksync

import (
	"context"

	"github.com/rouse-rt/rouse/core"
)

// A Chan is a bounded channel for any number of senders and receivers. Values
// are received once each, in the order in which their sends finished. Make one
// with [NewChan].
type Chan[T any] struct {
	gate      gate  // guards all but capacity
	receivers queue // a permit is a value
	senders   queue // a permit is room for one
	values    ring[T]
	capacity  int
	closed    bool
}

// NewChan returns a channel that holds up to capacity values. It takes memory
// for them as they come, and gives it back when idle.
//
// It panics if capacity is less than 1: without a buffer, a receive that is
// cancelled could strand a value whose send had already finished.
func NewChan[T any](capacity int) *Chan[T] {
	mustBePositive("a channel's capacity", capacity)
	return &Chan[T]{capacity: capacity, senders: queue{permits: capacity}}
}

// Send returns a future that puts v in the channel once there is room, or gives
// [ErrClosed]. If it fails or is cancelled, v was not sent.
func (ch *Chan[T]) Send(v T) SendFuture[T] { return SendFuture[T]{ch, ch.gate.ticket(), v} }

// TrySend sends v now, or returns [ErrFull] or [ErrClosed].
func (ch *Chan[T]) TrySend(v T) error { return instead(ch.send(trying(), v), ErrFull) }

// Recv returns a future for the next value. It gives [ErrClosed] once the
// channel is closed and empty. Cancelling it loses no value.
func (ch *Chan[T]) Recv() RecvFuture[T] { return RecvFuture[T]{ch, ch.gate.ticket()} }

// TryRecv receives a value now, or returns [ErrEmpty] or [ErrClosed]. A value
// that a waiting receiver was woken for is not to be had.
func (ch *Chan[T]) TryRecv() (T, error) {
	v, err := ch.recv(trying())
	return v, instead(err, ErrEmpty)
}

// Close makes sends fail, those that wait too. Receivers still get what was
// sent. Either end may call it, any number of times.
func (ch *Chan[T]) Close() {
	ch.gate.mu.Lock()
	ch.closed = true
	woken := ch.senders.dismiss()
	if ch.drained() {
		woken = both(woken, ch.receivers.dismiss())
	}
	ch.gate.unlock(woken)
}

// Len returns how many values the channel holds.
func (ch *Chan[T]) Len() int {
	ch.gate.mu.Lock()
	defer ch.gate.mu.Unlock()
	return ch.values.len
}

// Cap returns how many values the channel can hold.
func (ch *Chan[T]) Cap() int { return ch.capacity }

// drained counts values that are granted too. Their receivers may yet be
// cancelled, so the others must stay.
func (ch *Chan[T]) drained() bool { return ch.closed && ch.values.len == 0 }

func (ch *Chan[T]) send(c caller, v T) (err error) {
	if ch.capacity == 0 {
		panic("tasksync: send on a Chan that NewChan did not make")
	}
	if c.exhausted() {
		return c.postpone()
	}
	var woken core.Waker
	ch.gate.mu.Lock()
	switch {
	case ch.closed:
		ch.senders.remove(c.ticket)
		err = ErrClosed
	case ch.senders.take(c.ticket, 1) || ch.senders.acquire(c, 1):
		ch.values.push(v, ch.capacity)
		if woken = ch.receivers.hand(); woken == nil {
			woken = ch.receivers.release(1)
		}
	default:
		ch.gate.mu.Unlock()
		return core.ErrPending
	}
	ch.gate.mu.Unlock()
	if c.spend(); woken != nil {
		c.wake(woken)
	}
	return err
}

func (ch *Chan[T]) recv(c caller) (v T, err error) {
	if c.exhausted() {
		return v, c.postpone()
	}
	var woken core.Waker
	ch.gate.mu.Lock()
	switch {
	case ch.drained():
		ch.receivers.remove(c.ticket)
		err = ErrClosed
	case ch.receivers.take(c.ticket, 1) || !ch.receivers.park(c, 1) && ch.receivers.acquire(c, 1):
		v = ch.values.pop()
		if ch.drained() { // no sender is in line after Close
			woken = ch.receivers.dismiss()
		} else {
			woken = ch.senders.release(1)
		}
	default:
		ch.gate.mu.Unlock()
		return v, core.ErrPending
	}
	ch.gate.mu.Unlock()
	if c.spend(); woken != nil {
		c.wake(woken)
	}
	return v, err
}

// SendFuture is the future of [Chan.Send].
type SendFuture[T any] struct {
	ch     *Chan[T]
	ticket ticket
	value  T
}

// Poll implements [core.Future].
func (f SendFuture[T]) Poll(cx *core.Context) (core.Void, error) {
	return core.Void{}, f.ch.send(inTask(cx, f.ticket), f.value)
}

// Wait blocks until the value is sent, the channel is closed or ctx ends. It is
// for goroutines, not for tasks.
func (f SendFuture[T]) Wait(ctx context.Context) error {
	_, err := block(ctx, f, f.ticket)
	return err
}

// Cancel implements [core.Canceler].
func (f SendFuture[T]) Cancel() {
	if f.ch != nil {
		f.ch.gate.cancel(&f.ch.senders, f.ticket)
	}
}

func (f SendFuture[T]) attempt(c caller) (core.Void, error) {
	return core.Void{}, f.ch.send(c, f.value)
}

// RecvFuture is the future of [Chan.Recv].
type RecvFuture[T any] struct {
	ch     *Chan[T]
	ticket ticket
}

// Poll implements [core.Future].
func (f RecvFuture[T]) Poll(cx *core.Context) (T, error) { return f.ch.recv(inTask(cx, f.ticket)) }

// Wait blocks until there is a result or ctx ends. It is for goroutines, not
// for tasks.
func (f RecvFuture[T]) Wait(ctx context.Context) (T, error) { return block(ctx, f, f.ticket) }

// Cancel implements [core.Canceler].
func (f RecvFuture[T]) Cancel() {
	if f.ch != nil {
		f.ch.gate.cancel(&f.ch.receivers, f.ticket)
	}
}

func (f RecvFuture[T]) attempt(c caller) (T, error) { return f.ch.recv(c) }
