package websocket

import (
	"cmp"
	"errors"
	"sync"

	"github.com/gobwas/ws"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
)

// Write returns a future that sends m, once the send queue is below its high-water
// mark. A message of any size is taken whole or not at all, so cancelling the
// future sends nothing.
func (c *Conn) Write(m Message) WriteFuture { return WriteFuture{c, m} }

// WriteText is Write for text.
func (c *Conn) WriteText(text string) WriteFuture { return c.Write(Message{Text, []byte(text)}) }

// WriteFuture is the future of [Conn.Write].
type WriteFuture struct {
	c *Conn
	m Message
}

// Poll implements [core.Future].
func (f WriteFuture) Poll(cx *core.Context) (core.Void, error) {
	if !cx.Proceed() {
		return core.Void{}, core.ErrPending
	}
	err := f.c.write(cx, netio.Wait, f.m)
	if err == core.ErrPending {
		err = f.c.waitToWrite(cx)
	}
	return core.Void{}, err
}

// TryWrite takes m, or gives [netio.ErrFull] where Write would wait.
func (c *Conn) TryWrite(cx *core.Context, m Message) error { return c.write(cx, netio.Refuse, m) }

func (c *Conn) write(cx *core.Context, ifFull netio.IfFull, m Message) (err error) {
	if cx.Executor() != c.ex {
		return core.ErrWrongExecutor
	}
	if c.is(closeSent) {
		return errClosing
	}
	if err := c.conn.BeginWrite(cx, ifFull); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, c.conn.EndWrite(cx)) }()
	if err := m.check(); err != nil {
		return err
	}
	cx.SpendBytes(len(m.Data))
	h, payload, deflater := encode(m, c.is(compresses), c.is(isClient))
	defer deflater.release()
	return c.writeFrame(cx, h, payload)
}

func (c *Conn) control(cx *core.Context, ifFull netio.IfFull, op ws.OpCode, payload []byte) (err error) {
	if err := c.conn.BeginWrite(cx, ifFull); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, c.conn.EndWrite(cx)) }()
	return c.writeFrame(cx, header(op, payload, c.is(isClient)), payload)
}

// pieceSize is how much of a payload is copied at a time: behind its header, so
// that both go in one TLS record, or to be masked.
const pieceSize = 8 << 10

var pieces = sync.Pool{New: func() any { return new([ws.MaxHeaderSize + pieceSize]byte) }}

func (c *Conn) writeFrame(cx *core.Context, h ws.Header, payload []byte) error {
	piece := pieces.Get().(*[ws.MaxHeaderSize + pieceSize]byte)
	defer pieces.Put(piece)
	done := min(len(payload), pieceSize)
	err := c.put(cx, appendFrame(piece[:0], h, payload[:done]))
	if err == nil && !h.Masked {
		return c.put(cx, payload[done:])
	}
	for err == nil && done < len(payload) {
		p := piece[:copy(piece[:pieceSize], payload[done:])]
		ws.Cipher(p, h.Mask, done)
		done, err = done+len(p), c.put(cx, p)
	}
	return err
}

var errWaited = errors.New("websocket: the connection underneath took a part of a frame and then nothing")

// put writes all of p, inside a write that has begun.
func (c *Conn) put(cx *core.Context, p []byte) error {
	for len(p) > 0 {
		n, err := c.conn.PollWrite(cx, p)
		if err == core.ErrPending || err == nil && n == 0 {
			_ = c.conn.Abort() // the peer must not take what follows for the rest
			return errWaited
		} else if err != nil {
			return err
		}
		p = p[n:]
	}
	return nil
}
