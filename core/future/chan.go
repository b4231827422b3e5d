package future

import (
	"errors"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/waitqueue"
)

// ErrChanClosed is the result of a send on a closed Go channel, or of a receive
// from one that is closed and empty.
var ErrChanClosed = errors.New("future: channel closed")

// A Receiver lets tasks receive from a Go channel. It has a goroutine only while
// a task waits, and needs no closing. Any tasks may share one: they wait in line
// as for the channels of package tasksync, which between tasks are much faster.
//
// A value cannot be put back into a channel. So one that arrives just as a
// receive is cancelled stays in the Receiver, for its next Recv or TryRecv.
type Receiver[T any] struct{ relay relay[T] }

// NewReceiver returns a receiver for ch.
func NewReceiver[T any](ch <-chan T) *Receiver[T] {
	return &Receiver[T]{relay[T]{op: recvOp[T](ch)}}
}

// Recv returns a future for the next value, or [ErrChanClosed]. Cancelling it
// loses nothing.
func (r *Receiver[T]) Recv() RecvFuture[T] { return RecvFuture[T]{&r.relay, r.relay.mu.NewTicket()} }

// TryRecv returns the next value if there is one now that no task was woken for.
// It is safe from any goroutine. Before giving up a Receiver whose receives were
// cancelled, call it until it fails.
func (r *Receiver[T]) TryRecv() (v T, ok bool) {
	v, err := r.relay.attempt(waitqueue.Caller{})
	return v, err == nil
}

// RecvFuture is the future of [Receiver.Recv]. A hand-written future may make a
// new one for each poll. It must cancel the last one if it gives up, or the
// Receiver's goroutine stays until the next value or the next use.
type RecvFuture[T any] struct {
	relay  *relay[T]
	ticket waitqueue.Ticket
}

// Poll implements [core.Future].
func (f RecvFuture[T]) Poll(cx *core.Context) (T, error) {
	return f.relay.attempt(waitqueue.InTask(cx, f.ticket))
}

// Cancel implements [core.Canceler].
func (f RecvFuture[T]) Cancel() {
	if f.relay != nil {
		f.relay.cancel(f.ticket)
	}
}

// Discard keeps v for the Receiver's next receive. It implements [core.Discarder].
func (f RecvFuture[T]) Discard(v T) { f.relay.putBack(v) }

type recvOp[T any] <-chan T

func (ch recvOp[T]) try() (zero T, err error) {
	select {
	case v, ok := <-ch:
		return received(v, ok)
	default:
		return zero, core.ErrPending
	}
}

func (ch recvOp[T]) await(stop <-chan core.Void) (zero T, err error) {
	select {
	case v, ok := <-ch:
		return received(v, ok)
	case <-stop:
		return zero, core.ErrPending
	}
}

func received[T any](v T, ok bool) (T, error) {
	if !ok {
		return v, ErrChanClosed
	}
	return v, nil
}

// Send returns a future that sends v on a Go channel, or fails with
// [ErrChanClosed]. Once it is cancelled it sends nothing, but a receiver may
// have taken v just before: [SendFuture.Sent] tells.
func Send[T any](ch chan<- T, v T) *SendFuture[T] {
	f := &SendFuture[T]{op: sendOp[T]{ch, v}}
	f.relay.op = &f.op
	return f
}

// SendFuture is the future of [Send].
type SendFuture[T any] struct {
	op    sendOp[T]
	relay relay[core.Void]
	sent  bool
}

// Poll implements [core.Future].
func (f *SendFuture[T]) Poll(cx *core.Context) (_ core.Void, err error) {
	if !f.sent {
		_, err = f.relay.attempt(waitqueue.InTask(cx, onlyTicket))
		f.sent = err == nil
	}
	return core.Void{}, err
}

// Cancel ends the wait. Awaiting the future again goes on, and sends v at most
// once in all.
func (f *SendFuture[T]) Cancel() {
	f.relay.cancel(onlyTicket)
	if !f.sent {
		f.sent = f.relay.takeKept()
	}
}

// Sent reports whether a finished or cancelled send delivered its value.
func (f *SendFuture[T]) Sent() bool { return f.sent }

type sendOp[T any] struct {
	ch    chan<- T
	value T
}

func (s *sendOp[T]) try() (_ core.Void, err error) {
	defer catchClosed(&err)
	select {
	case s.ch <- s.value:
		return core.Void{}, nil
	default:
		return core.Void{}, core.ErrPending
	}
}

func (s *sendOp[T]) await(stop <-chan core.Void) (_ core.Void, err error) {
	defer catchClosed(&err)
	select {
	case s.ch <- s.value:
		return core.Void{}, nil
	case <-stop:
		return core.Void{}, core.ErrPending
	}
}

// catchClosed is deferred around a send, which can panic for one reason only.
func catchClosed(err *error) {
	if recover() != nil {
		*err = ErrChanClosed
	}
}
