package future

import (
	"sync"

	"github.com/rouse-rt/rouse/core"
)

// A chanOp is a send or a receive on a Go channel. Its methods return
// core.ErrPending if it has not happened.
type chanOp[T any] interface {
	try() (T, error)
	await(stop <-chan core.Void) (T, error)
}

// A relay does a chanOp for a task. Only a goroutine can wait on a channel, so it
// has one for as long as a task waits, and no longer. It is safe on any goroutine.
type relay[T any] struct {
	op chanOp[T]

	mu      sync.Mutex
	state   relayState
	kept    outcome[T]
	waiters core.WakerSet

	// Made for the first wait, and used again.
	stop   chan core.Void  // unbuffered: a send on it proves that op has not happened
	result chan outcome[T] // holds one, so that the goroutine ends without a reader
	body   func()
}

type relayState uint8

const (
	idle    relayState = iota
	waiting            // a goroutine will receive from stop or send on result
	keeping            // op happened just as the wait was cancelled
)

type outcome[T any] struct {
	value T
	err   error
}

func (r *relay[T]) poll(cx *core.Context) (v T, err error) {
	if cx.Exhausted() && !cx.Spend() {
		return v, core.ErrPending
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if v, err = r.take(); err != core.ErrPending {
		cx.Spend() // only for a result: a crowd of idle waits must not use up the budget
		return v, err
	}
	r.waiters.Add(cx.Waker())
	if r.state == idle {
		if r.body == nil {
			r.stop, r.result, r.body = make(chan core.Void), make(chan outcome[T], 1), r.wait
		}
		r.state = waiting
		go r.body()
	}
	return v, err
}

// take returns an outcome if there is one to be had without waiting. It needs mu.
func (r *relay[T]) take() (T, error) {
	var out outcome[T]
	switch r.state {
	case idle:
		return r.op.try()
	case keeping:
		out, r.kept = r.kept, out
	case waiting:
		select {
		case out = <-r.result:
		default:
			return out.value, core.ErrPending
		}
	}
	r.state = idle
	return out.value, out.err
}

func (r *relay[T]) wait() {
	v, err := r.op.await(r.stop)
	if err == core.ErrPending {
		return
	}
	r.result <- outcome[T]{v, err}
	r.mu.Lock()
	waiters := r.waiters.Take()
	r.mu.Unlock()
	waiters.Wake(nil)
}

// cancel ends the wait; once it returns, op cannot happen any more. It blocks
// only until the goroutine is scheduled.
func (r *relay[T]) cancel() {
	r.mu.Lock()
	if r.state == waiting {
		select {
		case r.stop <- core.Void{}:
			r.state = idle
		case r.kept = <-r.result:
			r.state = keeping
		}
	}
	waiters := r.waiters.Take()
	r.mu.Unlock()
	waiters.Wake(nil) // any others start the wait again
}
