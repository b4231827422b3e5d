package stream

import (
	"net"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
)

// A Conn is a stream of bytes in two directions. A method that gives
// [core.ErrPending] wakes every task that it gave that to.
//
// Unsent output waits at the bottom, in the socket. A layer keeps none
// across a wait: it embeds the Conn under it, and overrides what it changes. Every byte passes through
// PollRead or PollWrite, which return n > 0 or an error, never both, unless p is
// empty.
type Conn interface {
	// PollRead reads what has arrived, and gives io.EOF at the end of the stream.
	PollRead(cx *core.Context, p []byte) (int, error)
	// PollWrite takes as much of p as there is room for.
	PollWrite(cx *core.Context, p []byte) (int, error)
	// BeginWrite starts a write that is taken whole. After a nil result, PollWrite
	// must not wait, and closing loses none of it, until the EndWrite that follows
	// by the end of the poll. So a layer that slows writes down waits here, if
	// ifFull is Wait and no write has begun already: pairs may nest.
	BeginWrite(cx *core.Context, ifFull netio.IfFull) error
	// EndWrite ends that write. Its bytes leave by the end of the poll.
	EndWrite(cx *core.Context) error
	// PollFlush finishes when the kernel has all the output.
	PollFlush(cx *core.Context) error
	// SetHighWater sets how much unsent output makes a write wait.
	SetHighWater(n int)
	// Unsent says how far the output has come.
	Unsent() netio.Unsent

	// CloseWrite ends the stream after what was written, and leaves reading open.
	CloseWrite() error
	// Close releases the connection after what was written. It does not wait.
	Close() error
	// Abort drops the output, resets the connection and releases it now. It is
	// safe from any goroutine.
	Abort() error
	// KeepOpen keeps a server from closing the connection when its handler returns.
	// The caller then has to.
	KeepOpen()

	// The rest are as in net.Conn.
	SetDeadline(t time.Time) error
	SetReadDeadline(t time.Time) error
	SetWriteDeadline(t time.Time) error
	LocalAddr() net.Addr
	RemoteAddr() net.Addr
}

// conn embeds a Conn without exporting it.
type conn = Conn

// fired polls a timer.
func fired(cx *core.Context, t *core.Timer) bool {
	_, err := t.Poll(cx)
	return err != core.ErrPending
}
