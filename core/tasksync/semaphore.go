package tasksync

import (
	"context"
	"fmt"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/waitqueue"
)

// A Semaphore bounds how much of something is in use. A large request that is
// first in line holds up smaller ones behind it, so that it cannot starve. The
// zero value has one permit.
type Semaphore struct {
	mu    waitqueue.Guard // guards the rest
	queue waitqueue.Queue
	size  int
	held  int // acquired, and not just granted
}

// NewSemaphore returns a semaphore with size permits, all free. It panics if
// size is less than 1.
func NewSemaphore(size int) *Semaphore {
	mustBePositive("a semaphore's size", size)
	return &Semaphore{size: size}
}

// Acquire returns a future that takes n permits together. It fails at once if n
// is negative or more than the semaphore has. If it fails or is cancelled, no
// permit was taken.
func (s *Semaphore) Acquire(n int) AcquireFuture { return AcquireFuture{s, s.mu.NewTicket(), n} }

// TryAcquire takes n permits if they are free and nobody waits, and reports
// whether it did.
func (s *Semaphore) TryAcquire(n int) bool { return s.acquire(waitqueue.Caller{}, n) == nil }

// Release gives back n permits. It panics if that many are not held.
func (s *Semaphore) Release(n int) {
	if !s.release(n) {
		panic(fmt.Sprintf("tasksync: Release(%d) of permits that are not held", n))
	}
}

func (s *Semaphore) acquire(c waitqueue.Caller, n int) error {
	if !c.Proceed() {
		return core.ErrPending
	}
	s.mu.Lock()
	s.size = max(s.size, 1)
	if n < 0 || n > s.size {
		err := fmt.Errorf("tasksync: cannot acquire %d permits of a semaphore that has %d", n, s.size)
		c.Finish(&s.mu, nil)
		return err
	}
	ok, woken := s.queue.Acquire(&s.mu, c, n, s.size-s.held)
	if !ok {
		s.mu.UnlockAndWake(woken)
		return core.ErrPending
	}
	s.held += n
	c.Finish(&s.mu, woken)
	return nil
}

func (s *Semaphore) release(n int) (held bool) {
	s.mu.Lock()
	if n < 0 || n > s.held {
		s.mu.Unlock()
		return false
	}
	s.held -= n
	s.mu.UnlockAndWake(s.queue.Update(s.size-s.held, n))
	return true
}

// AcquireFuture is the future of [Semaphore.Acquire] and [Mutex.Lock].
type AcquireFuture struct {
	s      *Semaphore
	ticket waitqueue.Ticket
	n      int
}

// Poll implements [core.Future].
func (f AcquireFuture) Poll(cx *core.Context) (core.Void, error) {
	return f.attempt(waitqueue.InTask(cx, f.ticket))
}

// Wait blocks until there is a result or ctx ends. It is for goroutines, not
// for tasks.
func (f AcquireFuture) Wait(ctx context.Context) error {
	_, err := block(ctx, f, f.ticket, "AcquireFuture.Wait", "Lock() or Acquire(n)")
	return err
}

// Cancel implements [core.Canceler].
func (f AcquireFuture) Cancel() {
	if f.s != nil {
		f.s.mu.Lock()
		f.s.mu.UnlockAndWake(f.s.queue.Cancel(f.ticket))
	}
}

// Discard gives back the permits or the lock. It implements [core.Discarder].
func (f AcquireFuture) Discard(core.Void) { f.s.Release(f.n) }

func (f AcquireFuture) attempt(c waitqueue.Caller) (core.Void, error) {
	return core.Void{}, f.s.acquire(c, f.n)
}
