package websocket

import (
	"net"
	"time"

	"github.com/gobwas/ws"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/bufpool"
)

const (
	// closeTimeout is how long the peer has to answer a close frame, once it has it.
	closeTimeout = 5 * time.Second
	// closeLimit is how long a peer has that still sends, or has output left to take.
	// Behind a proxy, the former may be working through what the proxy holds.
	closeLimit = 30 * time.Second
	closeCheck = 500 * time.Millisecond

	skipSize = 32 << 10 // of one read
)

// A closer is the task that keeps a connection open from our close frame until the
// peer's. Were the stream to end sooner, a proxy would close its other side, and the
// peer's next byte would reset what it has not read yet.
type closer struct {
	c           *Conn
	timer       core.Timer
	sinceOutput time.Duration // since the peer last took some
	sinceSign   time.Duration // since it last did that, or sent a byte
	skipper     frameSkipper
}

func (c *Conn) startCloser() {
	c.conn.KeepOpen()
	c.lookAtOutput()
	w := &closer{c: c}
	w.timer.Reset(closeCheck)
	core.Spawn(c.ex, w)
}

func (w *closer) Poll(cx *core.Context) (core.Void, error) {
	c := w.c
	for !c.is(hungUp) {
		_, waiting := w.timer.Poll(cx)
		if c.readErr() != nil && w.skipInput(cx) != core.ErrPending {
			break
		}
		if waiting != nil {
			c.waiters.Add(cx.Waker())
			return core.Void{}, core.ErrPending
		}
		if w.givesUp(cx) {
			_ = c.hangUp(c.unanswered()) // reads give it
		}
		w.timer.Reset(closeCheck)
	}
	w.Cancel()
	return core.Void{}, nil
}

// givesUp is called once every closeCheck. While the user still reads, only a read can
// tell that no answer has come.
func (w *closer) givesUp(cx *core.Context) bool {
	c := w.c
	w.sinceOutput, w.sinceSign = w.sinceOutput+closeCheck, w.sinceSign+closeCheck
	if c.lookAtOutput() {
		w.sinceOutput, w.sinceSign = 0, 0
	} else if c.is(heard) {
		w.sinceSign = 0
	}
	if c.clear(heard); w.sinceOutput == closeTimeout {
		c.set(answerDue)
		c.waiters.Wake(cx)
	}
	if w.sinceOutput >= closeLimit && c.conn.Unsent().Queued > 0 {
		_ = c.conn.Abort() // which reports the loss; Close would wait as long again
	}
	return w.sinceOutput >= closeLimit || w.sinceSign >= closeTimeout && !c.is(backlog) && c.readErr() != nil
}

// skipInput takes over once the user reads no more. It finishes with the peer's
// close frame, or the end of the stream.
func (w *closer) skipInput(cx *core.Context) error {
	c := w.c
	if s := c.in.stream; s != nil {
		unread, err := s.Peek(s.Buffered()).Borrow().Poll(cx)
		if err != nil {
			return err
		}
		if c.in.stream = nil; w.skipper.skip(unread) {
			return nil
		}
	}
	_ = c.conn.SetReadDeadline(time.Time{}) // a read gives the error
	scratch := bufpool.Get(skipSize)
	defer bufpool.Put(scratch)
	for cx.Proceed() {
		n, err := c.conn.PollRead(cx, scratch.Room())
		if err != nil || w.skipper.skip(scratch.Room()[:n]) {
			return err
		}
		c.hear()
		cx.SpendBytes(n)
	}
	return core.ErrPending
}

func (w *closer) Cancel() {
	w.timer.Stop()
	_ = w.c.hangUp(net.ErrClosed) // reads give it
}

// A frameSkipper looks for a close frame. It checks nothing, since the input may
// have been refused already.
type frameSkipper struct {
	header  []byte // as much of the next as has come
	payload int64  // what is left of the last
	closing bool   // that is the close frame's
}

// skip reports whether p has the end of a close frame.
func (s *frameSkipper) skip(p []byte) bool {
	for {
		n := min(s.payload, int64(len(p)))
		p, s.payload = p[n:], s.payload-n
		if s.closing || len(p) == 0 {
			return s.closing && s.payload == 0
		}
		s.header, p = append(s.header, p[0]), p[1:]
		if len(s.header) >= ws.MinHeaderSize && len(s.header) == headerSize(s.header) {
			h := parseHeader(s.header)
			s.header, s.payload, s.closing = s.header[:0], h.Length, h.OpCode == ws.OpClose
		}
	}
}
