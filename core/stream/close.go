package stream

import (
	"net"
	"time"

	"github.com/rouse-rt/rouse/core"
)

const (
	// drainTimeout bounds all that follows a Close.
	drainTimeout = 30 * time.Second
	// lingerTimeout is how long a peer must be silent to count as done sending.
	lingerTimeout = 500 * time.Millisecond
)

// CloseWrite implements [Conn]. It is [Stream.Shutdown] without the wait.
func (s *Stream) CloseWrite() error {
	if s.closed {
		return net.ErrClosed
	}
	err := s.end()
	s.sendSoon(nil)
	return err
}

func (s *Stream) end() error {
	if s.out != nil && s.out.err != nil {
		return s.out.err
	}
	if s.ending {
		return nil
	}
	s.ending = true
	if s.unsent() > 0 {
		return nil // send goes on from here
	}
	return s.conn.CloseWrite()
}

// Close ends the stream without waiting; tasks that wait for it get
// net.ErrClosed. It returns the error, if any, that has kept output from leaving.
//
// A background task sends what is left. It also drops input until the peer ends
// its stream or is silent for half a second, since closing a socket with input
// unread resets it, which can destroy the reply. After 30 seconds it gives up,
// and if output is left the peer sees a reset.
func (s *Stream) Close() error {
	if s.closed {
		return net.ErrClosed
	}
	s.closed = true
	s.readers.Wake(nil)
	if s.in != nil {
		// Not pooled: a task that still holds a frame must not see another's bytes.
		poison(s.in.mem)
		s.in = nil
	}
	if o := s.out; o != nil {
		if o.waiters.Wake(nil); o.err != nil {
			abort(s.conn)
			return o.err
		}
	}
	if s.unsent() == 0 && !s.mustLinger() {
		return s.conn.Close()
	}
	if c, ok := bottom(s.conn).(interface{ SetDeadline(time.Time) error }); ok {
		_ = c.SetDeadline(time.Time{}) // if c is closed, the drain finds out
	}
	if s.end() != nil {
		return s.conn.Close() // the peer is gone, and nothing is left to send
	}
	d := &drain{s: s}
	d.limit.Reset(drainTimeout)
	core.Spawn(s.ex, d)
	return nil
}

func (s *Stream) mustLinger() bool {
	_, lingersItself := s.conn.(layer)
	return s.wrote && !s.eof && !lingersItself
}

// abort closes c so that the peer does not take what it got for the whole.
func abort(c Conn) {
	raw := bottom(c)
	resetOnClose(raw)
	_ = raw.Close() // the failure that led here is the one to report
	if _, ok := c.(layer); ok {
		_ = c.Close()
	}
}

// A drain is the task that finishes a Close.
type drain struct {
	s            *Stream
	limit, quiet core.Timer
	flushed      bool
}

func (d *drain) Poll(cx *core.Context) (core.Void, error) {
	s := d.s
	err := s.pollFlush(cx)
	// Input is dropped all along, or a peer that writes before it reads is stuck.
	if heard := d.dropInput(cx); err == nil && (heard || !d.flushed) {
		d.flushed = true
		d.quiet.Reset(lingerTimeout)
	}
	switch expired := rang(cx, &d.limit); {
	case err == core.ErrPending && !expired:
		return core.Void{}, core.ErrPending
	case err != nil:
		abort(s.conn)
	case s.mustLinger() && !expired && !rang(cx, &d.quiet):
		return core.Void{}, core.ErrPending
	}
	d.Cancel()
	return core.Void{}, nil
}

// dropInput reports whether there was any.
func (d *drain) dropInput(cx *core.Context) (heard bool) {
	var scratch buffer
	scratch.reserve(largestRead)
	defer scratch.release()
	for !d.s.eof {
		n, err := d.s.conn.PollRead(cx, scratch.room())
		if err == core.ErrPending {
			return heard || cx.Exhausted()
		}
		charge(cx, n)
		heard, d.s.eof = true, n == 0
	}
	return heard
}

func (d *drain) Cancel() {
	d.limit.Cancel()
	d.quiet.Cancel()
	if d.s.unsent() > 0 {
		_ = d.s.fail(net.ErrClosed)
	}
	_ = d.s.conn.Close() // Close has returned already
}

// rang polls a timer.
func rang(cx *core.Context, t *core.Timer) bool {
	_, err := t.Poll(cx)
	return err != core.ErrPending
}
