package stream

import (
	"crypto/tls"
	"io"

	"github.com/rouse-rt/rouse/core"
)

// A TLSConn is a [Conn] secured by crypto/tls. It holds no goroutine. Its output
// leaves, and it closes, as a [Stream]'s does. Give it to [New] to read and write
// with futures.
type TLSConn struct {
	leaseSlot //nolint:unused // package lease finds it by its method
	tls       *tls.Conn
	wire      wire
	readErr   error // permanent
	held      bool  // tls may hold a part of a record that it has decrypted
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
	raw.sendSoon(cx) // an alert, or a key update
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

// PollWrite implements [Conn].
func (c *TLSConn) PollWrite(cx *core.Context, p []byte) (int, error) {
	raw := c.wire.raw
	if err := raw.pollRoom(cx); err != nil || len(p) == 0 {
		return 0, err
	}
	p = p[:min(len(p), wholeWrite)]
	raw.output().reserve(len(p) + len(p)/32 + 32) // with the records' overhead
	raw.wroteLast = true
	_, err := c.tls.Write(p)
	raw.sendSoon(cx)
	raw.tick(cx, len(p))
	if err != nil {
		return 0, err
	}
	return len(p), nil
}

// CloseWrite implements [Conn]. It sends close_notify, and then ends the stream
// under it.
func (c *TLSConn) CloseWrite() error {
	if err := c.closeNotify(); err != nil {
		return err
	}
	return c.wire.raw.CloseWrite()
}

func (c *TLSConn) closeNotify() error {
	raw := c.wire.raw
	before := raw.unsent()
	err := c.tls.CloseWrite()
	if n := raw.unsent() - before; n > 0 {
		raw.out.trailer = n
	}
	return err
}

// Close implements [Conn]. It sends close_notify, and goes on as [Stream.Close].
func (c *TLSConn) Close() error { return c.close(c.wire.raw.atRisk()) }

func (c *TLSConn) close(linger bool) error {
	_ = c.closeNotify() // it only buffers; Close reports what keeps that from leaving
	return c.wire.raw.close(linger && c.readErr != io.EOF)
}

func (c *TLSConn) pollFlush(cx *core.Context) error { return c.wire.raw.pollFlush(cx) }
func (c *TLSConn) under() Conn                      { return c.wire.raw }
