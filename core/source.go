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
// The source belongs to the first executor that claims it or waits for it, until
// Detach or that executor's Close. The caller keeps fd open during every call.
type Source struct {
	reg       atomic.Pointer[registration]
	deadlines atomic.Pointer[deadlines]
}

// deadlines holds an instant for each direction, or zero for none.
type deadlines [2]atomic.Int64

func (d *deadlines) of(i Interest) *atomic.Int64 {
	if i == Readable {
		return &d[0]
	}
	return &d[1]
}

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

// Claim makes the source belong to cx's executor, or gives [ErrWrongExecutor].
// It makes no system call.
func (s *Source) Claim(cx *Context) error {
	if s.on(cx) != nil {
		return nil
	}
	_, err := s.claim(cx)
	return err
}

func (s *Source) claim(cx *Context) (*registration, error) {
	for r := &cx.ex.reactor; ; {
		old := s.reg.Load()
		switch {
		case old != nil && old.reactor == r:
			return old, nil
		case old != nil && !old.reactor.closed.Load():
			return nil, ErrWrongExecutor
		}
		if reg := (&registration{reactor: r, ready: Readable | Writable}); s.reg.CompareAndSwap(old, reg) {
			return reg, nil
		}
	}
}

// Executor returns the executor that the source belongs to, or nil. It is safe
// from any goroutine.
func (s *Source) Executor() *Executor {
	if reg := s.reg.Load(); reg != nil {
		return reg.reactor.ex
	}
	return nil
}

// Joined reports whether the poller of cx's executor watches the source.
func (s *Source) Joined(cx *Context) bool {
	reg := s.on(cx)
	return reg != nil && reg.watched
}

// Contended reports whether a waker other than cx's waits to write.
func (s *Source) Contended(cx *Context) bool {
	reg := s.on(cx)
	if reg == nil || reg.rare == nil {
		return false
	}
	w := reg.rare.writers.w
	return w != nil && w != cx.waker && !isDone(w)
}

// Expired reports whether the deadline of direction i has passed.
func (s *Source) Expired(i Interest) bool {
	d := s.deadline(i)
	return d != 0 && d <= now()
}

// Ready returns nil if a system call in direction i, [Readable] or [Writable],
// is worth trying. Otherwise it returns [os.ErrDeadlineExceeded] or what Wait
// would.
//
// An operation that was waiting when its deadline came gets one more try, since
// its event may have come in time. One that follows a Cancel does not.
func (s *Source) Ready(cx *Context, fd int, i Interest) error {
	reg := s.on(cx)
	if reg != nil {
		reg.forgetCanceled(i)
	}
	switch expired := s.Expired(i); {
	case expired && (reg == nil || reg.waited&i == 0):
		return os.ErrDeadlineExceeded
	case !expired && reg != nil && reg.watched && reg.ready&i == 0 && !cx.ex.lastTry:
		reg.waited |= i
		return reg.wait(cx, fd, i, s.deadline(i))
	}
	if !cx.Proceed() {
		return ErrPending
	}
	if reg != nil {
		reg.waited &^= i
	}
	cx.SpendBytes(syscallCost - callCost)
	return nil
}

// forgetCanceled keeps a new operation from inheriting the wait of a cancelled one.
func (reg *registration) forgetCanceled(i Interest) {
	abandoned := writeAbandoned
	if i == Readable {
		abandoned = readAbandoned
	}
	if reg.state.Load()&abandoned != 0 {
		reg.state.And(^abandoned)
		reg.waited &^= i
	}
}

// Wait forgets that direction i was ready, has cx's waker woken when it is
// again or its deadline comes, and returns [ErrPending] or what prevents that. With
// [os.ErrDeadlineExceeded], the waker is kept all the same.
func (s *Source) Wait(cx *Context, fd int, i Interest) error {
	err := s.watch(cx, fd, i)
	// Read after the claim: either SetDeadline finds the registration, or we find its deadline.
	reg, d := s.on(cx), s.deadline(i)
	switch {
	case err != ErrPending || reg == nil || !reg.watched:
		return err
	case d != 0 && d <= now():
		return os.ErrDeadlineExceeded
	case d != 0:
		reg.wakeBy(d)
	}
	reg.waited |= i
	return ErrPending
}

func (s *Source) watch(cx *Context, fd int, i Interest) error {
	reg, err := s.claim(cx)
	if err == nil && !reg.watched {
		err = reg.reactor.watch(reg, fd)
	}
	if err != nil {
		return err
	}
	reg.ready &^= i
	if i == Readable {
		reg.ready &^= Hangup
	}
	return reg.wait(cx, fd, i, 0)
}

// Drained records that a read on TCP came up short, which saves the next read
// its EAGAIN. After a [Hangup] a short read proves nothing, and is ignored.
func (s *Source) Drained(cx *Context) {
	if reg := s.on(cx); reg != nil && reg.ready&Hangup == 0 {
		reg.ready &^= Readable
	}
}

func (reg *registration) wait(cx *Context, fd int, i Interest, deadline instant) error {
	// A Detach under way makes Arm fail, but it also wakes the waiters.
	if reg.watched {
		if err := reg.reactor.poller.Arm(fd, reg.token, i); err != nil && reg.state.Load()&leaving == 0 {
			return err
		}
	}
	if i == Readable {
		reg.readers.Add(cx.Waker())
	} else {
		reg.rareWaits().writers.Add(cx.Waker())
	}
	if deadline != 0 {
		reg.wakeBy(deadline)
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

// Cancel ends one wait in direction i, so that its waker is let go; any others go
// on. It is safe from any goroutine.
func (s *Source) Cancel(i Interest) {
	if reg := s.reg.Load(); reg != nil && i == Readable {
		reg.post(readCanceled | readAbandoned)
	} else if reg != nil {
		reg.post(writeCanceled | writeAbandoned)
	}
}

// Interrupt wakes the waiting tasks, to look at the source again. It is safe from
// any goroutine.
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
	err := reg.reactor.unwatch(reg, fd)
	s.reg.CompareAndSwap(reg, nil)
	reg.post(left)
	return err
}
