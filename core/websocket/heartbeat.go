package websocket

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net"
	"os"
	"time"
	"weak"

	"github.com/gobwas/ws"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/stream"
)

// A heartbeat pings the peer once an interval, whatever the handler is awaiting.
// It is the waker of its timer, and the short task that this starts. So an idle
// connection needs no task for it, and traffic only sets a flag.
//
// It never drops the peer itself. Only a read can tell that no answer has come,
// and only a write that waits is hurt by a peer that takes nothing.
type heartbeat Conn

func (h *heartbeat) Wake() { core.Spawn(h.ex, h) }

func (h *heartbeat) Poll(cx *core.Context) (core.Void, error) {
	(*Conn)(h).beat(cx, &h.timer, h)
	return core.Void{}, nil
}

// A clientHeartbeat does not keep its connection from the garbage collector, which
// closes one that has been forgotten. A server's is never forgotten.
type clientHeartbeat struct {
	conn  weak.Pointer[Conn]
	ex    *core.Executor
	timer core.Timer
}

func (h *clientHeartbeat) Wake() { core.Spawn(h.ex, h) }

func (h *clientHeartbeat) Poll(cx *core.Context) (core.Void, error) {
	if c := h.conn.Value(); c != nil {
		c.beat(cx, &h.timer, h)
	}
	return core.Void{}, nil
}

// A timedConn stops a client's heartbeat when it is closed.
type timedConn struct {
	stream.Conn
	timer *core.Timer
}

func (c timedConn) Close() error {
	c.timer.Stop()
	return c.Conn.Close()
}

// startHeartbeat picks the first beat at random, so that clients which came
// together are not pinged together.
func (c *Conn) startHeartbeat(cx *core.Context) {
	interval := c.config.pingInterval()
	if interval == 0 {
		return
	}
	first := interval - rand.N(interval/2)
	if !c.is(isClient) {
		wakeAfter(cx, first, &c.timer, (*heartbeat)(c))
		return
	}
	h := &clientHeartbeat{conn: weak.Make(c), ex: c.ex}
	c.conn = timedConn{c.conn, &h.timer}
	wakeAfter(cx, first, &h.timer, h)
}

func wakeAfter(cx *core.Context, d time.Duration, timer *core.Timer, w core.Waker) {
	timer.Reset(d)
	if _, err := timer.Poll(cx.WithWaker(w)); err == nil {
		w.Wake()
	}
}

func (c *Conn) beat(cx *core.Context, timer *core.Timer, w core.Waker) {
	if c.is(closeSent) {
		return
	}
	c.judge(cx)
	// A connection that has failed beats on until a waiting read can see that.
	if c.control(cx, netio.Exceed, ws.OpPing, nil) == nil || !c.is(overdue) {
		wakeAfter(cx, c.config.pingInterval(), timer, w)
	}
}

// judge notes what the peer has done in the interval that has ended.
func (c *Conn) judge(cx *core.Context) {
	switch moved := c.lookAtOutput(); {
	case moved || c.is(heard):
		c.clear(heard | silent | overdue)
	case c.is(silent):
		c.set(overdue)
		c.waiters.Wake(cx)
	default:
		c.set(silent)
	}
}

func (c *Conn) hear() { c.flags = c.flags&^overdue | heard }

// lookAtOutput reports whether the peer has taken more of a backlog. Small writes
// prove nothing: the kernel of a peer that is stuck acknowledges them.
func (c *Conn) lookAtOutput() (moved bool) {
	u, had := c.conn.Unsent(), c.is(backlog)
	moved = (had || u.Queued > 0) && u.Progress != c.progress
	c.progress = u.Progress
	if c.clear(backlog | stalled); u.Queued+u.InKernel > 0 {
		c.set(backlog)
	}
	if had && !moved {
		c.set(stalled)
	}
	return moved
}

// waitToWrite follows a write that is pending.
func (c *Conn) waitToWrite(cx *core.Context) error {
	if c.is(overdue) && c.is(stalled) && c.conn.Unsent().Progress == c.progress {
		return c.drop()
	}
	c.waiters.Add(cx.Waker())
	return core.ErrPending
}

// drop resets a connection over which nothing more would get through.
func (c *Conn) drop() error {
	_ = c.conn.Abort() // it may have failed already
	return c.hangUp(c.unanswered())
}

var errSilent = fmt.Errorf("the peer does not answer: %w", os.ErrDeadlineExceeded)

// unanswered names the connection, so that a server can tell its own from an upstream.
func (c *Conn) unanswered() error {
	err := &net.OpError{Op: "read", Net: "websocket", Source: c.LocalAddr(), Addr: c.RemoteAddr(), Err: errSilent}
	return &CloseError{Code: AbnormalClosure, Err: err}
}

// pong answers a ping. A peer that does not read gets a bounded number of answers.
func (c *Conn) pong(cx *core.Context, payload []byte) {
	if err := c.control(cx, netio.Refuse, ws.OpPong, payload); err == nil {
		c.pongs = 0
	} else if c.pongs < math.MaxUint8 {
		c.pongs++
		_ = c.control(cx, netio.Exceed, ws.OpPong, payload) // a read gives the error
	}
}
