package stream

import (
	"cmp"
	"crypto/tls"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/output"
	"github.com/rouse-rt/rouse/core/netio"
)

// A TLSConn is a [Conn] secured by crypto/tls. It holds no goroutine and no
// output. Give it to [New] to read and write with futures.
type TLSConn struct {
	conn
	tls     *tls.Conn
	wire    wire
	readErr error // permanent
	writes  output.Depth
	ending  ending // what the last EndWrite has to do
	held    bool   // tls may hold a part of a record that it has decrypted
}

// ConnectionState describes the handshake: server name, protocol, certificates.
func (c *TLSConn) ConnectionState() tls.ConnectionState { return c.tls.ConnectionState() }

// PollRead implements [Conn]. As in crypto/tls, a stream that ends without
// close_notify gives io.EOF between records and io.ErrUnexpectedEOF inside one.
func (c *TLSConn) PollRead(cx *core.Context, p []byte) (n int, err error) {
	raw := c.wire.raw
	if err := raw.mayRead(cx); err != nil {
		return 0, err
	}
	c.wire.enter(cx, false)
	defer c.wire.leave()
	for n < len(p) && c.readErr == nil && err == nil {
		if c.held || c.wire.ready() {
			n += c.decrypt(p[n:])
		} else if n == 0 {
			err = raw.fill(cx)
		} else {
			break
		}
	}
	if raw.Buffered() == 0 {
		raw.trim()
	}
	if n == 0 && err == nil {
		err = c.readErr
	}
	return n, err
}

func (c *TLSConn) decrypt(p []byte) int {
	n, err := c.tls.Read(p)
	c.held = n == len(p)
	if _, wait := err.(wouldBlock); !wait {
		c.readErr = err
	}
	return n
}

// BeginWrite implements [Conn].
func (c *TLSConn) BeginWrite(cx *core.Context, ifFull netio.IfFull) error {
	if err := c.conn.BeginWrite(cx, ifFull); err != nil {
		return err
	}
	c.writes.Begin(cx)
	c.wire.ex = cx.Executor()
	return nil
}

// PollWrite implements [Conn]. It seals records only inside a write that has
// begun, since crypto/tls could not take one up again.
func (c *TLSConn) PollWrite(cx *core.Context, p []byte) (int, error) {
	if !c.writes.Inside(cx) {
		return output.PutSome(cx, c, p)
	}
	c.wire.enter(cx, true)
	defer c.wire.leave()
	return c.tls.Write(p[:min(len(p), output.Whole)])
}

// EndWrite implements [Conn].
func (c *TLSConn) EndWrite(cx *core.Context) error {
	if c.writes.End() && c.ending != open {
		c.wire.enter(cx, true)
		defer c.wire.leave()
		_ = c.end(c.ending) // its caller has returned already
	}
	return c.conn.EndWrite(cx)
}

// PollFlush implements [Conn].
func (c *TLSConn) PollFlush(cx *core.Context) error {
	err := c.conn.PollFlush(cx)
	if err == nil || err == core.ErrPending {
		c.wire.ex = cx.Executor()
	}
	return err
}

// CloseWrite implements [Conn]. It sends close_notify, and then ends the stream
// under it.
func (c *TLSConn) CloseWrite() error { return c.end(halfClosed) }

// Close implements [Conn]. It sends close_notify, which closing the socket alone
// does not.
func (c *TLSConn) Close() error { return c.end(closed) }

type ending uint8

const (
	open ending = iota
	halfClosed
	closed
)

// end waits for a write that has begun, since nothing may follow close_notify.
func (c *TLSConn) end(how ending) error {
	if c.writes.Open() {
		c.ending = max(c.ending, how)
		return nil
	}
	c.ending = open
	err := c.tls.CloseWrite()
	if how == closed {
		return c.wire.raw.Close() // it reports a failure that has cost output
	}
	return cmp.Or(err, c.conn.CloseWrite())
}
