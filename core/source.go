package core

import (
	"os"
	"sync/atomic"
	"time"
)

// A Source is a non-blocking descriptor's link to a [Reactor]. Package netio is
// built on it; programs rarely need it. The zero value is ready to use.
//
// An operation calls Ready, makes its system call, and on EAGAIN calls Wait.
// The source joins the executor on which it first has to wait, and stays until
// Detach or that executor's Close. The caller keeps fd open during every call.
type Source struct {
	reg       atomic.Pointer[registration]
	deadlines atomic.Pointer[deadlines]
}

// deadlines holds an instant for each direction, or zero for none.
type deadlines [2]atomic.Int64

func (d *deadlines) of(i Interest) *atomic.Int64 { return &d[i/Writable] }

func (s *Source) deadline(i Interest) instant {
	if d := s.deadlines.Load(); d != nil {
		return instant(d.of(i).Load())
	}
	return 0
}

// on returns the registration if it is with cx's executor.
func (s *Source) on(cx *Context) *registration {
	if reg := s.reg.Load(); reg != nil && reg.reactor == &cx.ex.reactor {
		return reg
	}
	return nil
}

// Joined reports whether the source is with cx's executor.
func (s *Source) Joined(cx *Context) bool { return s.on(cx) != nil }

// Ready returns nil if a system call in direction i, [Readable] or [Writable],
// is worth trying. Otherwise it returns [os.ErrDeadlineExceeded] or what Wait
// would.
func (s *Source) Ready(cx *Context, fd int, i Interest) error {
	if d := s.deadline(i); d != 0 && d <= now() {
		return os.ErrDeadlineExceeded
	}
	if reg := s.on(cx); reg != nil && reg.ready&i == 0 {
		return s.wait(cx, reg, fd, i)
	}
	if !cx.Spend() {
		return ErrPending
	}
	return nil
}

// Wait forgets that direction i was ready, has cx's waker woken when it is
// again, and returns [ErrPending] or what prevents that.
func (s *Source) Wait(cx *Context, fd int, i Interest) error {
	reg := s.on(cx)
	if reg == nil {
		var err error
		if reg, err = s.join(&cx.ex.reactor, fd); err != nil {
			return err
		}
	}
	reg.ready &^= i
	if i == Readable {
		reg.ready &^= Hangup
	}
	return s.wait(cx, reg, fd, i)
}

// Drained records that a read on TCP came up short, which saves the next read
// its EAGAIN. After a [Hangup] a short read proves nothing, and is ignored.
func (s *Source) Drained(cx *Context) {
	if reg := s.on(cx); reg != nil && reg.ready&Hangup == 0 {
		reg.ready &^= Readable
	}
}

func (s *Source) join(r *Reactor, fd int) (*registration, error) {
	old := s.reg.Load()
	if old != nil && !old.reactor.closed.Load() {
		return nil, ErrWrongExecutor
	}
	reg, err := r.register(fd)
	if err != nil {
		return nil, err
	}
	if !s.reg.CompareAndSwap(old, reg) {
		r.forget(reg)
		if err := r.deregister(fd); err != nil {
			return nil, err
		}
		return s.join(r, fd)
	}
	return reg, nil
}

func (s *Source) wait(cx *Context, reg *registration, fd int, i Interest) error {
	// A Detach under way makes Arm fail, but it also wakes the waiters.
	if err := reg.reactor.poller.Arm(fd, reg.token, i); err != nil && reg.state.Load()&leaving == 0 {
		return err
	}
	if i == Readable {
		reg.readers.Add(cx.waker)
	} else {
		reg.rareWaits().writers.Add(cx.waker)
	}
	if d := s.deadline(i); d != 0 {
		reg.wakeBy(d)
	}
	return ErrPending
}

// wakeBy sets the one alarm for the earliest deadline. An alarm that rings too
// soon is harmless: the waiters look again, and set it again.
func (reg *registration) wakeBy(deadline instant) {
	if alarm := &reg.rareWaits().alarm; alarm.next == nil || deadline < alarm.when {
		alarm.set(deadline)
		alarm.wake(reg.reactor.ex, reg)
	}
}

// SetDeadline sets the time after which Ready fails in direction i, for tasks
// that are waiting too. The zero time means never. It is safe from any goroutine.
func (s *Source) SetDeadline(i Interest, t time.Time) {
	var deadline int64
	if !t.IsZero() {
		deadline = int64(instantOf(t))
	} else if s.deadlines.Load() == nil {
		return
	}
	if s.deadlines.Load() == nil {
		s.deadlines.CompareAndSwap(nil, new(deadlines))
	}
	old := s.deadlines.Load().of(i).Swap(deadline)
	if deadline != 0 && (old == 0 || deadline < old) {
		s.Interrupt()
	}
}

// Interrupt wakes the waiting tasks and forgets their wakers. A cancelled wait
// calls it, since it cannot tell which waker is its own; the others wait again.
// It is safe from any goroutine.
func (s *Source) Interrupt() {
	if reg := s.reg.Load(); reg != nil {
		reg.Wake()
	}
}

// Detach takes the source off its executor and wakes the waiting tasks. It must
// be called before fd is closed, and is safe from any goroutine.
func (s *Source) Detach(fd int) error {
	reg := s.reg.Load()
	if reg == nil || reg.state.Or(leaving)&leaving != 0 {
		return nil
	}
	err := reg.reactor.deregister(fd)
	s.reg.CompareAndSwap(reg, nil)
	reg.post(left)
	return err
}
