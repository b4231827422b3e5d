package netio

import (
	"errors"
	"log/slog"
	"os"
	"syscall"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/bufpool"
)

// After Close, a sender looks at the peer once a lingerTick, and gives up after
// stallLimit without progress. Only tests change the limit.
const lingerTick = 500 * time.Millisecond

var stallLimit = 30 * time.Second

var (
	errStalled = errors.New("the peer took nothing for " + stallLimit.String() + " after Close")
	errStopped = errors.New("the executor or server has stopped")
)

// A sender is the task that sends what the kernel had no room for, wakes the
// writers that wait, and finishes a Close. Conn.mu guards its fields.
type sender struct {
	c     *Conn
	task  core.WakerSet // its own waker, between polls
	batch int           // how many writers it woke last

	// After Close.
	timer    core.Timer
	checking bool // the timer has been set
	gotInput bool // input has come since the last tick
	left     int  // bytes that the peer did not have at the last tick
	stalled  time.Duration
}

func (s *sender) Poll(cx *core.Context) (core.Void, error) {
	if pending := s.step(cx); pending {
		return core.Void{}, core.ErrPending
	}
	s.end(errStalled)
	return core.Void{}, nil
}

func (s *sender) Cancel() { s.end(errStopped) }

// step reports whether there is more to do.
func (s *sender) step(cx *core.Context) bool {
	c := s.c
	c.mu.Lock()
	defer c.unlock()
	q := c.out.Load()
	if q == nil || q.sender != s {
		return false
	}
	s.task.Take()
	defer s.task.Add(cx.Waker())

	c.send(q)
	if q.size > 0 && !q.blocked {
		cx.Wake(cx.Waker())
	} else if q.size > 0 {
		if err := c.call(func(fd int) error { return s.wait(cx, fd, core.Writable) }); err != core.ErrPending {
			c.fail(q, err)
		}
	}
	switch {
	case c.is(closing):
		return q.err == nil && s.linger(cx, q)
	case c.source.Expired(core.Writable):
		q.writers.Wake(cx)
		q.flushers.Wake(cx)
	case s.wakeWriters(cx, q):
		cx.Wake(cx.Waker()) // to see what they leave of the room
		return true
	}
	if q.size == 0 {
		q.sender = nil
	}
	return q.size > 0
}

// wait ignores a deadline, which concerns only the connection's users.
func (s *sender) wait(cx *core.Context, fd int, i core.Interest) error {
	if err := s.c.source.Wait(cx, fd, i); err != os.ErrDeadlineExceeded {
		return err
	}
	return core.ErrPending
}

// wakeWriters wakes one waiter, and twice as many each time that room is left.
// So each is polled a constant number of times, and one that has given up
// strands nobody.
func (s *sender) wakeWriters(cx *core.Context, q *sendQueue) bool {
	most := max(2*s.batch, 1)
	for s.batch = 0; s.batch < most; s.batch++ {
		if woken := q.size == 0 && q.flushers.WakeOne(cx) || q.size < s.c.mark() && q.writers.WakeOne(cx); !woken {
			break
		}
	}
	return s.batch > 0
}

// linger reports whether a closed connection has to stay open. Input that meets
// a closed socket resets it, which can destroy output on its way. So input is
// dropped until the peer ends its stream, or has everything and is silent.
func (s *sender) linger(cx *core.Context, q *sendQueue) bool {
	c := s.c
	if q.lingers {
		q.lingers = s.discard(cx)
	}
	if !s.checking {
		s.checking = true
		s.timer.Reset(lingerTick)
	}
	for q.size > 0 || q.lingers {
		if _, err := s.timer.Poll(cx); err != nil {
			return true
		}
		// The kernel asks for more only once much of its buffer is free, so a slow
		// peer's progress shows only in what it has acknowledged.
		left := q.size + c.unacknowledged()
		if s.stalled += lingerTick; left != s.left {
			s.stalled = 0
		}
		if left == 0 && !s.gotInput || s.stalled >= stallLimit {
			break
		}
		s.left, s.gotInput = left, false
		s.timer.Reset(lingerTick)
	}
	return false
}

// discard drops input, and reports whether more can come.
func (s *sender) discard(cx *core.Context) bool {
	scratch := bufpool.Get(smallBuffer)
	defer bufpool.Put(scratch)
	return core.ErrPending == s.c.call(func(fd int) error {
		for cx.Proceed() {
			switch n, err := s.c.readFD(fd, scratch.Room()); {
			case err == syscall.EAGAIN:
				return s.wait(cx, fd, core.Readable)
			case n > 0:
				s.gotInput = true
				cx.SpendBytes(n)
			case err != syscall.EINTR:
				return err
			}
		}
		return core.ErrPending
	})
}

// end gives up, for the given reason, whatever the kernel will not take now.
func (s *sender) end(reason error) {
	s.timer.Stop()
	c := s.c
	c.mu.Lock()
	q := c.out.Load()
	if q == nil || q.sender != s {
		c.mu.Unlock()
		return
	}
	switch c.send(q); {
	case q.size > 0:
		_ = c.abort(slog.LevelWarn, reason) // it has logged the loss
	case c.is(closing):
		_ = c.finishClose() // Close has returned already
	default:
		q.dismissSender()
		c.unlock()
	}
}
