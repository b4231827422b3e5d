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
	value   T                     // written once, before outcome
	outcome atomic.Pointer[error] // nil until complete
	mu      sync.Mutex
	waiters WakerSet
}

// success is the outcome that needs no allocation. It is never written.
var success error

// Complete sets the result and wakes the waiters. Only the first call counts,
// and it reports true.
func (s *Shared[T]) Complete(v T, err error) bool {
	waiters, first := s.settle(v, err)
	waiters.Wake(nil)
	return first
}

func (s *Shared[T]) settle(v T, err error) (waiters WakerSet, first bool) {
	outcome := &success
	if err != nil {
		outcome = new(final(err))
	}
	s.mu.Lock()
	if first = s.outcome.Load() == nil; first {
		s.value = v
		s.outcome.Store(outcome)
		waiters = s.waiters.Take()
	}
	s.mu.Unlock()
	return waiters, first
}

// Poll returns the result once there is one. It may be called again after that.
func (s *Shared[T]) Poll(cx *Context) (T, error) {
	if outcome := s.outcome.Load(); outcome != nil {
		return s.value, *outcome
	}
	return s.resultOrWake(cx.waker)
}

// Wait blocks until there is a result. It is for goroutines, not for tasks.
func (s *Shared[T]) Wait() (T, error) {
	if s.outcome.Load() == nil {
		woken := make(bell, 1)
		if _, err := s.resultOrWake(woken); err == ErrPending {
			<-woken
		}
	}
	return s.value, *s.outcome.Load()
}

func (s *Shared[T]) resultOrWake(w Waker) (v T, err error) {
	s.mu.Lock()
	if outcome := s.outcome.Load(); outcome != nil {
		v, err = s.value, *outcome
	} else {
		s.waiters.Add(w)
		err = ErrPending
	}
	s.mu.Unlock()
	return v, err
}

// A bell wakes a goroutine. Its capacity is 1.
type bell chan struct{}

func (b bell) Wake() {
	select {
	case b <- struct{}{}:
	default:
	}
}
