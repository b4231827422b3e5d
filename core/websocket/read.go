package websocket

import (
	"bytes"
	"fmt"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/gobwas/ws"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/bufpool"
	"github.com/rouse-rt/rouse/core/stream"
)

// Read returns a future for the next message, whose Data is the caller's to keep.
// It answers control frames on the way. Cancelling it loses nothing. Once the
// connection has ended it gives a [*CloseError], or net.ErrClosed after Close.
func (c *Conn) Read() ReadFuture { return ReadFuture{c: c} }

// ReadFuture is the future of [Conn.Read].
type ReadFuture struct {
	c      *Conn
	borrow bool
}

// Borrow returns f with a message that stays in the connection's buffer. It is
// valid until the next read. After that it may show another connection's bytes.
func (f ReadFuture) Borrow() ReadFuture {
	f.borrow = true
	return f
}

// Poll implements [core.Future].
func (f ReadFuture) Poll(cx *core.Context) (Message, error) {
	c := f.c
	if cx.Executor() != c.ex {
		return Message{}, core.ErrWrongExecutor
	}
	if c.in == nil {
		c.in = newReader(c.conn)
	}
	r := c.in
	if r.err != nil {
		return Message{}, r.err
	}
	r.releaseLent()
	if c.clear(busy); c.is(hurried) {
		c.goAway()
	}
	m, err := c.tryRead(cx, r)
	switch e, refused := err.(*CloseError); {
	case err == nil:
		c.set(busy)
		if r.unfinished.forget(); !f.borrow {
			m.Data = bytes.Clone(m.Data)
			c.releaseInput() // there may be no further read
		}
		return m, nil
	case c.in.err != nil: // the peer has closed
		return Message{}, c.in.err
	case refused:
		return Message{}, c.refuse(e)
	case err != core.ErrPending:
		return Message{}, c.hangUp(&CloseError{Code: AbnormalClosure, Err: err})
	case cx.Exhausted(): // the peer is not to blame
	case c.is(answerDue):
		return Message{}, c.endReading(c.unanswered())
	case c.is(overdue) && !c.is(closeSent):
		return Message{}, c.drop()
	}
	r.unfinished.count(c, r.stream.Buffered()+len(r.joined.Bytes()))
	if c.releaseInput(); c.is(leaving) && c.paused(cx) {
		c.goAway()
	}
	c.waiters.Add(cx.Waker())
	return Message{}, core.ErrPending
}

// tryRead misses no input before the peer is blamed for sending none.
func (c *Conn) tryRead(cx *core.Context, r *reader) (m Message, err error) {
	buffered := r.stream.Buffered()
	m, err = c.readMessage(cx, r)
	if c.is(overdue|answerDue) && err == core.ErrPending && cx.Proceed() {
		m, err = core.LastTry(cx, core.PollFunc[Message](func(cx *core.Context) (Message, error) { return c.readMessage(cx, r) }))
		if err == nil { // LastTry has put the budget back, and the task must still yield
			cx.Spend()
			cx.SpendBytes(len(m.Data))
		}
	}
	if r.stream.Buffered() > buffered {
		c.hear()
	}
	return m, err
}

// releaseInput gives back what holds no unread input.
func (c *Conn) releaseInput() {
	r := c.in
	if r.releaseLent(); r.stream.Buffered() == 0 && r.started == 0 {
		c.in = nil
		r.stream.Reset(nil)
		readers.Put(r)
	}
}

// A reader is what a connection has only while it has input.
type reader struct {
	stream     *stream.Stream
	err        error // permanent
	unfinished unfinished

	// A message that is in fragments, or compressed.
	started   Type // 0 between messages
	deflated  bool
	fragments int
	joined    *bufpool.Buffer
	inflated  *bytes.Buffer // only while it is lent: a few bytes of input can make it large
}

const (
	// maxPooled is the size of the largest buffer that a pool keeps.
	maxPooled = 4 << 20
	// spareFragments is how many more fragments than bytes a message may have.
	spareFragments = 1024
)

var readers = sync.Pool{New: func() any {
	s := stream.New(nil)
	s.SetReadLimit(2 * maxMessageLimit) // checkHeader has the real one
	return &reader{stream: s}
}}

func newReader(c stream.Conn) *reader {
	r := readers.Get().(*reader)
	r.stream.Reset(c)
	return r
}

// join appends p to the message. Its buffer is never more than twice as large.
func (r *reader) join(p []byte) {
	if old := r.joined; old == nil || len(old.Room()) < len(p) {
		if r.joined = bufpool.Get(len(old.Bytes()) + len(p)); old != nil {
			r.joined.Append(old.Bytes())
			bufpool.Put(old)
		}
	}
	r.joined.Append(p)
}

var inflatedBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// releaseLent gives back the memory of the last message.
func (r *reader) releaseLent() {
	if r.joined != nil && r.started == 0 {
		bufpool.Put(r.joined)
		r.joined = nil
	}
	if r.inflated != nil && r.inflated.Cap() <= maxPooled {
		r.inflated.Reset()
		inflatedBuffers.Put(r.inflated)
	}
	r.inflated = nil
}

func (c *Conn) readMessage(cx *core.Context, r *reader) (Message, error) {
	for {
		h, payload, err := c.readFrame(cx, r)
		if err != nil {
			return Message{}, err
		}
		c.hear()
		switch h.OpCode {
		case ws.OpClose:
			return Message{}, c.closedByPeer(cx, payload)
		case ws.OpPing:
			if !c.is(closeSent) {
				c.pong(cx, payload)
			}
			continue
		case ws.OpPong:
			continue
		case ws.OpText, ws.OpBinary:
			if h.Fin && h.Rsv == 0 {
				return checked(Message{Type(h.OpCode), payload})
			}
			r.started, r.deflated, r.fragments = Type(h.OpCode), h.Rsv != 0, 0
		}
		r.fragments++
		if r.join(payload); h.Fin {
			return c.endMessage(cx, r)
		}
	}
}

// readFrame takes nothing from the stream until the whole frame is there.
func (c *Conn) readFrame(cx *core.Context, r *reader) (h ws.Header, payload []byte, err error) {
	p, err := r.stream.Peek(ws.MinHeaderSize).Borrow().Poll(cx)
	if err != nil {
		return h, nil, err
	}
	size := headerSize(p)
	if p, err = r.stream.Peek(size).Borrow().Poll(cx); err != nil {
		return h, nil, err
	}
	h = parseHeader(p)
	if err := c.checkHeader(r, h); err != nil {
		return h, nil, err
	}
	if p, err = r.stream.ReadExactly(size + int(h.Length)).Borrow().Poll(cx); err != nil {
		return h, nil, err
	}
	if h.Masked {
		ws.Cipher(p[size:], h.Mask, 0)
	}
	return h, p[size:], nil
}

func (c *Conn) checkHeader(r *reader, h ws.Header) error {
	state, have, deflated := ws.StateServerSide, 0, h.Rsv != 0
	if c.is(isClient) {
		state = ws.StateClientSide
	}
	if r.started != 0 {
		state, have, deflated = state.Set(ws.StateFragmented), len(r.joined.Bytes()), r.deflated
	}
	if c.is(compresses) && h.Rsv == rsvDeflated && (h.OpCode == ws.OpText || h.OpCode == ws.OpBinary) {
		state = state.Set(ws.StateExtended)
	}
	if err := ws.CheckHeader(h, state); err != nil {
		return &CloseError{Code: ProtocolError, Reason: err.Error()}
	}
	limit := c.config.limit()
	if deflated {
		limit += limit/8 + 64 // compressing can add that much
	}
	if !h.OpCode.IsControl() && (h.Length > int64(limit-have) || r.started != 0 && r.fragments > have+spareFragments) {
		return c.tooBig()
	}
	return nil
}

func (c *Conn) tooBig() error {
	return &CloseError{Code: MessageTooBig, Reason: fmt.Sprintf("the limit for a message is %d bytes", c.config.limit())}
}

func (c *Conn) endMessage(cx *core.Context, r *reader) (Message, error) {
	m := Message{r.started, r.joined.Bytes()}
	if r.started = 0; r.deflated {
		r.inflated = inflatedBuffers.Get().(*bytes.Buffer)
		r.join([]byte(inflateTrailer))
		err := inflate(r.inflated, r.joined.Bytes(), c.config.limit())
		m.Data = r.inflated.Bytes()
		if cx.SpendBytes(len(m.Data)); len(m.Data) > c.config.limit() {
			return Message{}, c.tooBig()
		} else if err != nil {
			return Message{}, &CloseError{Code: InvalidPayload, Reason: "the message does not decompress"}
		}
	}
	m.Data = slices.Clip(m.Data) // past it lie other connections' bytes
	return checked(m)
}

func checked(m Message) (Message, error) {
	if m.Type == Text && !utf8.Valid(m.Data) {
		return Message{}, &CloseError{Code: InvalidPayload, Reason: "the text is not UTF-8"}
	}
	return m, nil
}
