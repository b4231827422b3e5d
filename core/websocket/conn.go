package websocket

import (
	"net"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/stream"
)

// A Conn is a WebSocket connection. Any tasks of its executor may share it. Only
// Abort and the addresses are for other goroutines.
type Conn struct {
	// A fan-out reads only conn and flags, which thus share a cache line.
	conn        stream.Conn
	flags       flags
	subprotocol uint8  // 1 + an index in config.Subprotocols, or 0
	pongs       uint8  // sent past the high-water mark, since there was last room
	progress    uint32 // of the output, at the last look

	config  *Config
	ex      *core.Executor
	in      *reader       // nil while there is no input
	waiters core.WakerSet // reads, writes, the closer and a late goodbye, for what the socket cannot tell them
	timer   core.Timer    // a server's heartbeat's
}

// flags keep an idle connection a size class smaller than booleans would.
type flags uint16

const (
	isClient flags = 1 << iota
	compresses

	heard   // bytes have come since the last beat
	silent  // the interval before that brought no sign of life
	overdue // nor did the next, and none has come since
	backlog // the peer had not taken all the output at the last look
	stalled // it had a backlog at the look before, and has taken none of it

	busy    // a read has given a message, and none has been polled since
	leaving // the server wants to say goodbye
	hurried // it waits no longer for the peer to pause

	closeSent // nothing more is written
	answerDue // since then, the peer has taken no output for closeTimeout
	hungUp    // the connection underneath is closed
)

// is reports whether any of f is set.
func (c *Conn) is(f flags) bool { return c.flags&f != 0 }
func (c *Conn) set(f flags)     { c.flags |= f }
func (c *Conn) clear(f flags)   { c.flags &^= f }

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
	if c.is(closeSent) {
		return nil
	}
	return c.conn
}

// Encoded is for package pubsub. It returns the frame of p for this connection.
func (c *Conn) Encoded(p *Prepared) []byte {
	switch {
	case c.is(isClient): // each frame needs a mask of its own
		return appendMessage(nil, p.message, c.is(compresses), true)
	case c.is(compresses):
		return p.deflated()
	}
	return p.frame
}
