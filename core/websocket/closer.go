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
	c       *Conn
	timer   core.Timer
	stalled time.Duration // since the peer last took output
	silent  time.Duration // since it last did that, or sent a byte
	skipper frameSkipper
}

func (c *Conn) startCloser() {
	c.conn.KeepOpen()
	c.lookAtOutput()
	w := &closer{c: c}
	w.timer.Reset(closeCheck)
	core.Spawn(c.ex, w)
}

func (w *closer) Poll(cx *core.Context) (core.Void, error) {
	for c := w.c; !c.is(hungUp); w.timer.Reset(closeCheck) {
		_, err := w.timer.Poll(cx)
		if err == nil {
			w.checkOutput()
		}
		if c.readErr() != nil && w.skipInput(cx) != core.ErrPending {
			break
		}
		if err != nil {
			c.waiters.Add(cx.Waker())
			return core.Void{}, err
		}
		if w.givesUp() {
			break
		}
	}
	w.Cancel()
	return core.Void{}, nil
}

// checkOutput ends the user's reading when the answer is late.
func (w *closer) checkOutput() {
	w.stalled, w.silent = w.stalled+closeCheck, w.silent+closeCheck
	if w.c.lookAtOutput() {
		w.stalled, w.silent = 0, 0
	}
	if w.stalled == closeTimeout {
		_ = w.c.endReading(w.c.unanswered()) // reads give it
	}
}

func (w *closer) givesUp() bool {
	c := w.c
	if c.is(heard) {
		c.clear(heard)
		w.silent = 0
	}
	if w.stalled >= closeLimit && c.conn.Unsent().Queued > 0 {
		_ = c.conn.Abort() // which reports the loss; Close would wait as long again
	}
	return w.stalled >= closeLimit || w.silent >= closeTimeout && !c.is(backlog)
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
