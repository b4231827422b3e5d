package stream

import (
	"cmp"
	"crypto/tls"
	"net"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/output"
	"github.com/rouse-rt/rouse/core/netio"
)

// A TLSConn is a [Conn] secured by TLS. It holds no goroutine, and no output
// across a wait. Give it to [New] to read and write with futures.
type TLSConn struct {
	raw     Stream // buffers the input; output goes to the Conn under it
	records recordLayer
	ex      *core.Executor // of the last read or write
	writes  output.Depth
	ending  ending // what the last EndWrite has to do
}

// A recordLayer is crypto/tls, or the one of [Compact]. No method waits.
type recordLayer interface {
	// read decrypts from raw's buffer. It gives 0 and nil if it needs more.
	read(cx *core.Context, raw *Stream, p []byte) (int, error)
	// write takes some of p, inside a write that has begun on to.
	write(cx *core.Context, to Conn, p []byte) (int, error)
	// flush passes on all that write has taken, before that write ends.
	flush(cx *core.Context, to Conn) error
	// end sends close_notify, once.
	end(cx *core.Context, to Conn, how ending) error
	state() tls.ConnectionState
}

// ConnectionState describes the handshake: server name, protocol, certificates.
// On a compact connection, its ExportKeyingMaterial gives an error.
func (c *TLSConn) ConnectionState() tls.ConnectionState { return c.records.state() }

// PollRead implements [Conn]. As in crypto/tls, a stream that ends without
// close_notify gives io.EOF between records and io.ErrUnexpectedEOF inside one.
func (c *TLSConn) PollRead(cx *core.Context, p []byte) (n int, err error) {
	if err := c.raw.mayRead(cx); err != nil {
		return 0, err
	}
	c.ex = cx.Executor()
	_ = c.flushRecords(cx) // a bad record would end writing; the next write gives an error
	for n < len(p) && err == nil {
		var more int
		if more, err = c.records.read(cx, &c.raw, p[n:]); more == 0 && err == nil {
			if n > 0 {
				break
			}
			err = c.raw.fill(cx)
		}
		n += more
	}
	if c.raw.Buffered() == 0 {
		c.raw.trim()
	}
	if n > 0 {
		return n, nil // an error is permanent, and comes again
	}
	return 0, err
}

// BeginWrite implements [Conn].
func (c *TLSConn) BeginWrite(cx *core.Context, ifFull netio.IfFull) error {
	if err := c.raw.conn.BeginWrite(cx, ifFull); err != nil {
		return err
	}
	c.writes.Begin(cx)
	c.ex = cx.Executor()
	return nil
}

// PollWrite implements [Conn]. It seals records only inside a write that has
// begun, since one that was cut short could not be taken up again.
func (c *TLSConn) PollWrite(cx *core.Context, p []byte) (int, error) {
	if !c.writes.Inside(cx) {
		return output.PutSome(cx, c, p)
	}
	return c.records.write(cx, c.raw.conn, p[:min(len(p), output.Whole)])
}

// EndWrite implements [Conn].
func (c *TLSConn) EndWrite(cx *core.Context) (err error) {
	if c.writes.End() {
		if err = c.records.flush(cx, c.raw.conn); c.ending != open {
			_ = c.end(c.ending) // its caller has returned already
		}
	}
	return cmp.Or(err, c.raw.EndWrite(cx))
}

func (c *TLSConn) flushRecords(cx *core.Context) error {
	if !c.writes.Inside(cx) {
		return nil
	}
	return c.records.flush(cx, c.raw.conn)
}

// PollFlush implements [Conn].
func (c *TLSConn) PollFlush(cx *core.Context) error {
	if err := c.flushRecords(cx); err != nil {
		return err
	}
	err := c.raw.conn.PollFlush(cx)
	if err == nil || err == core.ErrPending {
		c.ex = cx.Executor()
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
	err := c.records.end(c.ex.NoWaitContext(), c.raw.conn, how)
	if how == closed {
		return c.raw.Close() // it reports a failure that has cost output
	}
	return cmp.Or(err, c.raw.conn.CloseWrite())
}

// The rest are written out, since embedding the Conn would store it a second time.

// SetHighWater implements [Conn].
func (c *TLSConn) SetHighWater(n int) { c.raw.conn.SetHighWater(n) }

// Abort implements [Conn].
func (c *TLSConn) Abort() error { return c.raw.Abort() }

// Unsent implements [Conn]. It counts the records' bytes.
func (c *TLSConn) Unsent() netio.Unsent { return c.raw.Unsent() }

// KeepOpen implements [Conn].
func (c *TLSConn) KeepOpen() { c.raw.KeepOpen() }

// SetDeadline implements [Conn].
func (c *TLSConn) SetDeadline(t time.Time) error { return c.raw.SetDeadline(t) }

// SetReadDeadline implements [Conn].
func (c *TLSConn) SetReadDeadline(t time.Time) error { return c.raw.SetReadDeadline(t) }

// SetWriteDeadline implements [Conn].
func (c *TLSConn) SetWriteDeadline(t time.Time) error { return c.raw.SetWriteDeadline(t) }

// LocalAddr implements [Conn].
func (c *TLSConn) LocalAddr() net.Addr { return c.raw.LocalAddr() }

// RemoteAddr implements [Conn].
func (c *TLSConn) RemoteAddr() net.Addr { return c.raw.RemoteAddr() }
