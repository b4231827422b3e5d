package tasksync

import (
	"context"
	"fmt"

	"github.com/rouse-rt/rouse/core"
)

// A Semaphore bounds how much of something is in use. A large request that is
// first in line holds up smaller ones behind it, so that it cannot starve. The
// zero value has one permit.
type Semaphore struct {
	gate  gate // guards the rest
	queue queue
	size  int
	held  int // acquired, and not just granted
}

// NewSemaphore returns a semaphore with size permits, all free. It panics if
// size is less than 1.
func NewSemaphore(size int) *Semaphore {
	mustBePositive("a semaphore's size", size)
	return &Semaphore{size: size, queue: queue{permits: size}}
}

// Acquire returns a future that takes n permits together. It fails at once if n
// is negative or more than the semaphore has. If it fails or is cancelled, no
// permit was taken.
func (s *Semaphore) Acquire(n int) AcquireFuture { return AcquireFuture{s, s.gate.ticket(), n} }

// TryAcquire takes n permits if they are free and nobody waits, and reports
// whether it did.
func (s *Semaphore) TryAcquire(n int) bool { return s.acquire(trying(), n) == nil }

// Release gives back n permits. It panics if that many are not held.
func (s *Semaphore) Release(n int) {
	if !s.release(n) {
		panic(fmt.Sprintf("tasksync: Release(%d) of permits that are not held", n))
	}
}

func (s *Semaphore) acquire(c caller, n int) (err error) {
	if c.exhausted() {
		return c.postpone()
	}
	s.gate.mu.Lock()
	if s.size == 0 {
		s.size, s.queue.permits = 1, 1
	}
	switch {
	case n < 0 || n > s.size:
		err = fmt.Errorf("tasksync: cannot acquire %d permits of a semaphore that has %d", n, s.size)
	case s.queue.take(c.ticket, n) || s.queue.acquire(c, n):
		s.held += n
	default:
		s.gate.mu.Unlock()
		return core.ErrPending
	}
	s.gate.mu.Unlock()
	c.spend()
	return err
}

func (s *Semaphore) release(n int) (held bool) {
	s.gate.mu.Lock()
	if n < 0 || n > s.held {
		s.gate.mu.Unlock()
		return false
	}
	s.held -= n
	s.gate.unlock(s.queue.release(n))
	return true
}

// AcquireFuture is the future of [Semaphore.Acquire] and [Mutex.Lock].
type AcquireFuture struct {
	s      *Semaphore
	ticket ticket
	n      int
}

// Poll implements [core.Future].
func (f AcquireFuture) Poll(cx *core.Context) (core.Void, error) {
	return f.attempt(inTask(cx, f.ticket))
}

// Wait blocks until there is a result or ctx ends. It is for goroutines, not
// for tasks.
func (f AcquireFuture) Wait(ctx context.Context) error {
	_, err := block(ctx, f, f.ticket)
	return err
}

// Cancel implements [core.Canceler].
func (f AcquireFuture) Cancel() {
	if f.s != nil {
		f.s.gate.cancel(&f.s.queue, f.ticket)
	}
}

func (f AcquireFuture) attempt(c caller) (core.Void, error) { return core.Void{}, f.s.acquire(c, f.n) }
