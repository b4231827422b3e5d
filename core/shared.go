package core

import (
	"sync"
	"sync/atomic"
)

// Shared is a result that one side completes and others wait for: the link
// between a task and its [JoinHandle], and on its own a one-shot promise. The
// zero value is ready to use, from any goroutine. Every waiter gets the result,
// and cancelling a wait loses nothing.
type Shared[T any] struct {
	value   T                       // written once, before outcome
	outcome atomic.Pointer[outcome] // nil, then perhaps &awaited, then the result
	mu      sync.Mutex
	waiters WakerSet
}

type outcome struct {
	err     error
	tracked *taskError // set if a task's error is to be logged unless it is collected
}

// Outcomes that need no allocation. They are never written.
var (
	success outcome
	awaited outcome // no result yet, and there are waiters
)

func outcomeOf(err error) *outcome {
	if err == nil {
		return &success
	}
	return &outcome{err: final(err)}
}

// Complete sets the result and wakes the waiters. Only the first call counts,
// and it reports true.
func (s *Shared[T]) Complete(v T, err error) bool {
	s.mu.Lock()
	first := !isResult(s.outcome.Load())
	hasWaiters := first && s.set(v, outcomeOf(err))
	s.mu.Unlock()
	if hasWaiters {
		s.wake(nil)
	}
	return first
}

func isResult(o *outcome) bool { return o != nil && o != &awaited }

// set is called once, and reports whether there are waiters. A task is the only
// one to complete its result, so with nobody waiting it never takes the lock.
func (s *Shared[T]) set(v T, o *outcome) bool {
	s.value = v
	return s.outcome.Swap(o) == &awaited
}

func (s *Shared[T]) result() (T, error) {
	o := s.outcome.Load()
	o.tracked.collect()
	return s.value, o.err
}

func (s *Shared[T]) wake(cx *Context) {
	s.mu.Lock()
	waiters := s.waiters.Take()
	s.mu.Unlock()
	waiters.Wake(cx)
}

// Poll returns the result once there is one. It may be called again after that.
func (s *Shared[T]) Poll(cx *Context) (T, error) {
	if !isResult(s.outcome.Load()) && s.wait(cx.Waker()) {
		var zero T
		return zero, ErrPending
	}
	return s.result()
}

// Wait blocks until there is a result. It is for goroutines: a task gets
// [ErrInsideTask].
func (s *Shared[T]) Wait() (zero T, err error) {
	if err := CheckBlocking("Shared.Wait", "the Shared"); err != nil {
		return zero, err
	}
	return s.block()
}

// TryWait returns the result and true if there is one. It never blocks, so it
// also serves where there is no [Context], as in a Cancel method.
func (s *Shared[T]) TryWait() (v T, done bool, err error) {
	if done = isResult(s.outcome.Load()); done {
		v, err = s.result()
	}
	return v, done, err
}

func (s *Shared[T]) block() (T, error) {
	if !isResult(s.outcome.Load()) {
		if woken := make(chanWaker, 1); s.wait(woken) {
			<-woken
		}
	}
	return s.result()
}

// wait adds w to the waiters, unless it reports that the result came first.
func (s *Shared[T]) wait(w Waker) bool {
	s.mu.Lock()
	waiting := s.outcome.CompareAndSwap(nil, &awaited) || s.outcome.Load() == &awaited
	if waiting {
		s.waiters.Add(w)
	}
	s.mu.Unlock()
	return waiting
}

// A chanWaker wakes a goroutine. Its capacity is 1.
type chanWaker chan struct{}

// Done reports whether b is the nil chanWaker, behind which nobody waits.
func (b chanWaker) Done() bool { return b == nil }

func (b chanWaker) Wake() {
	select {
	case b <- struct{}{}:
	default:
	}
}
