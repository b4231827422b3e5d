package future

import (
	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/deque"
	"github.com/rouse-rt/rouse/core/internal/waitqueue"
)

// A chanOp is a send or a receive on a Go channel. Its methods return
// core.ErrPending if it has not happened.
type chanOp[T any] interface {
	try() (T, error)
	await(stop <-chan core.Void) (T, error)
}

// A relay does a chanOp for tasks, once for each that waits. Only a goroutine can
// wait on a channel, so it has one for as long as a task is in line, and no
// longer. It is safe on any goroutine.
type relay[T any] struct {
	op chanOp[T]

	mu      waitqueue.Guard
	waiters waitqueue.Queue         // a permit is an outcome
	kept    deque.Deque[outcome[T]] // that nobody has collected yet
	running bool                    // a goroutine will receive from stop or send on result

	// Made for the first wait, and used again.
	stop   chan core.Void  // unbuffered: a send on it proves that op has not happened
	result chan outcome[T] // holds one, so that the goroutine sends without mu
	body   func()
}

// onlyTicket is the ticket of a future that has a relay to itself.
const onlyTicket waitqueue.Ticket = 1

type outcome[T any] struct {
	value T
	err   error
}

func (r *relay[T]) attempt(c waitqueue.Caller) (T, error) {
	out := outcome[T]{err: core.ErrPending}
	if !c.Proceed() {
		return out.value, out.err
	}
	r.mu.Lock()
	woken := r.collect()
	// Without a goroutine nobody is in line. A kept outcome comes first, unless it
	// cannot be the caller's.
	if n := r.kept.Len(); !r.running && (n == 0 || c.Waker == nil && r.waiters.Granted(n) == n) {
		out.value, out.err = r.op.try()
	}
	if out.err == core.ErrPending {
		ok, next := r.waiters.Acquire(&r.mu, c, 1, r.kept.Len())
		if ok {
			out = r.kept.PopFront()
		}
		woken = waitqueue.Combine(woken, next)
		woken = waitqueue.Combine(woken, r.serve())
	}
	if out.err == core.ErrPending {
		r.mu.UnlockAndWake(woken)
	} else {
		c.Finish(&r.mu, woken)
	}
	return out.value, out.err
}

// cancel ends a wait. If that was the last, op cannot happen once it returns.
func (r *relay[T]) cancel(t waitqueue.Ticket) {
	r.mu.Lock()
	woken := r.waiters.Cancel(t)
	r.mu.UnlockAndWake(waitqueue.Combine(woken, r.serve()))
}

func (r *relay[T]) putBack(v T) {
	r.mu.Lock()
	r.kept.PushFront(outcome[T]{value: v})
	woken := r.waiters.Update(r.kept.Len(), +1)
	r.mu.UnlockAndWake(waitqueue.Combine(woken, r.serve()))
}

// takeKept reports whether op succeeded just as the only wait was cancelled.
func (r *relay[T]) takeKept() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.kept.Len() > 0 && r.kept.PopFront().err == nil
}

// wait is the goroutine.
func (r *relay[T]) wait() {
	v, err := r.op.await(r.stop)
	if err == core.ErrPending {
		return
	}
	r.result <- outcome[T]{v, err}
	r.mu.Lock()
	woken := r.collect()
	r.mu.UnlockAndWake(woken)
}

// The methods below need mu, and return whom to wake.

// collect takes the goroutine's outcome, if it has one.
func (r *relay[T]) collect() core.Waker {
	select {
	case out := <-r.result:
		r.running = false
		woken := r.keep(out)
		return waitqueue.Combine(woken, r.serve())
	default:
		return nil
	}
}

// serve does op for those in line, and starts or stops the goroutine to suit. A
// stop blocks only until the goroutine is scheduled.
func (r *relay[T]) serve() (woken core.Waker) {
	for !r.running && r.waiters.Waiting(r.kept.Len()) {
		if v, err := r.op.try(); err != core.ErrPending {
			woken = waitqueue.Combine(woken, r.keep(outcome[T]{v, err}))
			continue
		}
		if r.body == nil {
			r.stop, r.result, r.body = make(chan core.Void), make(chan outcome[T], 1), r.wait
		}
		r.running = true
		go r.body()
	}
	if r.running && !r.waiters.Waiting(r.kept.Len()) {
		r.running = false
		select {
		case r.stop <- core.Void{}:
		case out := <-r.result:
			woken = waitqueue.Combine(woken, r.keep(out))
		}
	}
	return woken
}

func (r *relay[T]) keep(out outcome[T]) core.Waker {
	r.kept.PushBack(out)
	return r.waiters.Update(r.kept.Len(), +1)
}
