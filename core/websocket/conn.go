package websocket

import (
	"net"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/stream"
)

// A Conn is a WebSocket connection. Any tasks of its executor may share it. Only
// Abort and the addresses are for other goroutines.
type Conn struct {
	conn      stream.Conn
	config    *Config
	ex        *core.Executor
	in        *reader // nil while there is no input
	heartbeat heartbeat

	subprotocol uint8 // 1 + an index in config.Subprotocols, or 0
	client      bool
	compress    bool
	closeSent   bool
}

// Subprotocol returns the one that was agreed on, or "".
func (c *Conn) Subprotocol() string {
	if c.subprotocol == 0 {
		return ""
	}
	return c.config.Subprotocols[c.subprotocol-1]
}

// LocalAddr returns this end's address.
func (c *Conn) LocalAddr() net.Addr { return c.conn.LocalAddr() }

// RemoteAddr returns the peer's address.
func (c *Conn) RemoteAddr() net.Addr { return c.conn.RemoteAddr() }

// Abort drops the output and resets the connection, with no close frame.
func (c *Conn) Abort() error { return c.conn.Abort() }

// Output is for package pubsub, whose Target a Conn is. It returns the connection
// underneath, or nil once the close frame has been sent.
func (c *Conn) Output() stream.Conn {
	if c.closeSent {
		return nil
	}
	return c.conn
}

// Encoded is for package pubsub. It returns the frame of p for this connection.
func (c *Conn) Encoded(p *Prepared) []byte {
	switch {
	case c.client: // each frame needs a mask of its own
		return appendMessage(nil, p.message, c.compress, true)
	case c.compress:
		return p.deflated()
	}
	return p.frame
}
