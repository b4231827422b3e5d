package stream

import (
	"crypto/tls"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/output"
)

// A TLSConn is a [Conn] secured by crypto/tls. It holds no goroutine and no
// output. Give it to [New] to read and write with futures.
type TLSConn struct {
	conn
	tls     *tls.Conn
	wire    wire
	readErr error // permanent
	held    bool  // tls may hold a part of a record that it has decrypted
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
	c.wire.enter(cx)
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

// PollWrite implements [Conn].
func (c *TLSConn) PollWrite(cx *core.Context, p []byte) (int, error) {
	return output.PutSome(cx, (*sealer)(c), p)
}

// A sealer is a TLSConn between BeginWrite and EndWrite, where the Conn under it
// takes every record. crypto/tls could not take a write up again.
type sealer TLSConn

func (s *sealer) PollWrite(cx *core.Context, p []byte) (int, error) {
	s.wire.enter(cx)
	defer s.wire.leave()
	return s.tls.Write(p[:min(len(p), output.Whole)])
}

// CloseWrite implements [Conn]. It sends close_notify, and then ends the stream
// under it.
func (c *TLSConn) CloseWrite() error {
	if err := c.tls.CloseWrite(); err != nil {
		return err
	}
	return c.conn.CloseWrite()
}

// Close implements [Conn]. It sends close_notify, which closing the socket alone
// does not.
func (c *TLSConn) Close() error {
	_ = c.tls.CloseWrite() // Close reports a failure that has cost output
	return c.wire.raw.Close()
}
