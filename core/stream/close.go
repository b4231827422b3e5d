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
	if err := s.writeErr(); err != nil || s.ending {
		return err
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
// A background task sends what is left. Input that meets a closed socket resets
// it, which can destroy a last reply. So after one, that task also drops input
// until the peer ends its stream, or has the reply and is silent for half a
// second. After 30 seconds it gives up; if output is left, the peer sees a reset.
func (s *Stream) Close() error { return s.close(!s.closed && s.atRisk()) }

// atRisk reports whether a reset could destroy output. It cannot when the stream
// has gone on to wait for the peer, and the peer has acknowledged everything.
func (s *Stream) atRisk() bool {
	return !s.eof && (s.wroteLast || holdsOutput(s) || delivery(bottom(s)) != delivered)
}

func (s *Stream) close(linger bool) error {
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
	_, layered := s.conn.(layer) // which then does the rest
	if s.unsent() == 0 && (layered || !linger || s.eof || s.ex == nil) {
		return closeConn(s.conn, linger)
	}
	if c, ok := bottom(s).(interface{ SetDeadline(time.Time) error }); ok {
		_ = c.SetDeadline(time.Time{}) // if c is closed, the drain finds out
	}
	if s.end() != nil {
		return s.conn.Close() // the peer is gone, and nothing is left to send
	}
	d := &drain{s: s, linger: linger}
	d.limit.Reset(drainTimeout)
	s.hold()
	core.Spawn(s.ex, d)
	return nil
}

func closeConn(c Conn, linger bool) error {
	if l, ok := c.(layer); ok {
		return l.close(linger)
	}
	return c.Close()
}

// abort closes c so that the peer does not take what it got for the whole.
func abort(c Conn) {
	raw := bottom(c)
	resetOnClose(raw)
	_ = raw.Close() // the failure that led here is the one to report
	if l, ok := c.(layer); ok {
		_ = l.close(false)
	}
}

// A deliveryState is what the kernel knows of the output that it has taken.
type deliveryState uint8

const (
	delivered deliveryState = iota
	underWay
	unknown
)
