package tasksync

import (
	"context"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/deque"
	"github.com/rouse-rt/rouse/core/internal/waitqueue"
)

// A Chan is a bounded channel for any number of senders and receivers. Values
// are received once each, in the order in which their sends finished. Make one
// with [NewChan].
type Chan[T any] struct {
	mu        waitqueue.Guard // guards all but capacity
	receivers waitqueue.Queue // a permit is a value
	senders   *senders        // nil until one has to wait, or the channel is closed
	values    deque.Deque[T]
	capacity  int
}

// senders is the state that a channel with room does not need.
type senders struct {
	waitqueue.Queue // a permit is room for a value
	closed          bool
}

// NewChan returns a channel that holds up to capacity values. It takes memory
// for them as they come, and gives it back when idle.
//
// It panics if capacity is less than 1: without a buffer, a receive that is
// cancelled could strand a value whose send had already finished.
func NewChan[T any](capacity int) *Chan[T] {
	mustBePositive("a channel's capacity", capacity)
	return &Chan[T]{capacity: capacity}
}

// Send returns a future that puts v in the channel once there is room, or gives
// [ErrClosed]. If it fails or is cancelled, v was not sent.
func (ch *Chan[T]) Send(v T) SendFuture[T] { return SendFuture[T]{ch, ch.mu.NewTicket(), v} }

// TrySend sends v now, or returns [ErrFull] or [ErrClosed].
func (ch *Chan[T]) TrySend(v T) error { return replacePending(ch.send(waitqueue.Caller{}, v), ErrFull) }

// Recv returns a future for the next value. It gives [ErrClosed] once the
// channel is closed and empty. Cancelling it loses no value.
func (ch *Chan[T]) Recv() RecvFuture[T] { return RecvFuture[T]{ch, ch.mu.NewTicket()} }

// TryRecv receives a value now, or returns [ErrEmpty] or [ErrClosed]. A value
// that a waiting receiver was woken for is not to be had.
func (ch *Chan[T]) TryRecv() (T, error) {
	v, err := ch.recv(waitqueue.Caller{})
	return v, replacePending(err, ErrEmpty)
}

// Close makes sends fail, those that wait too. Receivers still get what was
// sent. Either end may call it, any number of times.
func (ch *Chan[T]) Close() {
	ch.mu.Lock()
	if ch.senders == nil {
		ch.senders = new(senders)
	}
	ch.senders.closed = true
	woken := ch.senders.WakeAll()
	if ch.drained() {
		woken = waitqueue.Combine(woken, ch.receivers.WakeAll())
	}
	ch.mu.UnlockAndWake(woken)
}

// Len returns how many values the channel holds. Values that were put back by
// [RecvFuture.Discard] can take it above Cap.
func (ch *Chan[T]) Len() int {
	ch.mu.Lock()
	defer ch.mu.Unlock()
	return ch.values.Len()
}

// Cap returns how many values the channel can hold.
func (ch *Chan[T]) Cap() int { return ch.capacity }

func (ch *Chan[T]) closed() bool { return ch.senders != nil && ch.senders.closed }

func (ch *Chan[T]) room() int { return ch.capacity - ch.values.Len() }

// drained counts values that are granted too. Their receivers may yet be
// cancelled, so the others must stay.
func (ch *Chan[T]) drained() bool { return ch.closed() && ch.values.Len() == 0 }

func (ch *Chan[T]) send(c waitqueue.Caller, v T) error {
	if ch.capacity == 0 {
		panic("tasksync: send on a Chan that NewChan did not make")
	}
	if !c.Proceed() {
		return core.ErrPending
	}
	ch.mu.Lock()
	if ch.closed() {
		c.Finish(&ch.mu, nil)
		return ErrClosed
	}
	if ch.senders == nil && ch.room() <= 0 && c.Waker != nil {
		ch.senders = new(senders)
	}
	var woken core.Waker
	ok := ch.room() > 0
	if ch.senders != nil {
		ok, woken = ch.senders.Acquire(&ch.mu, c, 1, ch.room())
	}
	if !ok {
		ch.mu.UnlockAndWake(woken)
		return core.ErrPending
	}
	ch.values.PushBack(v)
	c.Finish(&ch.mu, waitqueue.Combine(woken, ch.receivers.Update(ch.values.Len(), +1)))
	return nil
}

func (ch *Chan[T]) recv(c waitqueue.Caller) (v T, err error) {
	if !c.Proceed() {
		return v, core.ErrPending
	}
	ch.mu.Lock()
	if ch.drained() {
		c.Finish(&ch.mu, nil)
		return v, ErrClosed
	}
	ok, woken := ch.receivers.Acquire(&ch.mu, c, 1, ch.values.Len())
	if !ok {
		ch.mu.UnlockAndWake(woken)
		return v, core.ErrPending
	}
	v = ch.values.PopFront()
	if ch.drained() {
		woken = waitqueue.Combine(woken, ch.receivers.WakeAll())
	} else if ch.senders != nil {
		woken = waitqueue.Combine(woken, ch.senders.Update(ch.room(), +1))
	}
	c.Finish(&ch.mu, woken)
	return v, nil
}

// SendFuture is the future of [Chan.Send].
type SendFuture[T any] struct {
	ch     *Chan[T]
	ticket waitqueue.Ticket
	value  T
}

// Poll implements [core.Future].
func (f SendFuture[T]) Poll(cx *core.Context) (core.Void, error) {
	return core.Void{}, f.ch.send(waitqueue.InTask(cx, f.ticket), f.value)
}

// Wait blocks until the value is sent, the channel is closed or ctx ends. It is
// for goroutines, not for tasks.
func (f SendFuture[T]) Wait(ctx context.Context) error {
	_, err := block(ctx, f, f.ticket, "SendFuture.Wait", "the channel's Send(v)")
	return err
}

// Cancel implements [core.Canceler].
func (f SendFuture[T]) Cancel() {
	if f.ch == nil {
		return
	}
	var woken core.Waker
	f.ch.mu.Lock()
	if f.ch.senders != nil {
		woken = f.ch.senders.Cancel(f.ticket)
	}
	f.ch.mu.UnlockAndWake(woken)
}

func (f SendFuture[T]) attempt(c waitqueue.Caller) (core.Void, error) {
	return core.Void{}, f.ch.send(c, f.value)
}

// RecvFuture is the future of [Chan.Recv].
type RecvFuture[T any] struct {
	ch     *Chan[T]
	ticket waitqueue.Ticket
}

// Poll implements [core.Future].
func (f RecvFuture[T]) Poll(cx *core.Context) (T, error) {
	return f.ch.recv(waitqueue.InTask(cx, f.ticket))
}

// Wait blocks until there is a result or ctx ends. It is for goroutines, not
// for tasks.
func (f RecvFuture[T]) Wait(ctx context.Context) (T, error) {
	return block(ctx, f, f.ticket, "RecvFuture.Wait", "the channel's Recv()")
}

// Cancel implements [core.Canceler].
func (f RecvFuture[T]) Cancel() {
	if f.ch != nil {
		f.ch.mu.Lock()
		f.ch.mu.UnlockAndWake(f.ch.receivers.Cancel(f.ticket))
	}
}

// Discard puts v back at the front of the channel, even if that is closed or
// full. It implements [core.Discarder].
func (f RecvFuture[T]) Discard(v T) {
	ch := f.ch
	ch.mu.Lock()
	ch.values.PushFront(v)
	woken := ch.receivers.Update(ch.values.Len(), +1)
	if ch.senders != nil {
		woken = waitqueue.Combine(woken, ch.senders.Update(ch.room(), -1))
	}
	ch.mu.UnlockAndWake(woken)
}

func (f RecvFuture[T]) attempt(c waitqueue.Caller) (T, error) { return f.ch.recv(c) }
