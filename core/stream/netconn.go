package stream

import (
	"errors"
	"fmt"
	"io"
	"net"
	"runtime"
	"time"

	"github.com/rouse-rt/rouse/core"
)

// NetConn returns a net.Conn for goroutines, which owns c and also has CloseWrite.
// A task does its reads and writes, so they go on only while the executor runs,
// and give [core.ErrInsideTask] if any task calls them. That task ends when the
// net.Conn is closed, and closes it if it is cancelled. A server's handler may
// return meanwhile.
func NetConn(on core.Spawner, c Conn) net.Conn {
	c.KeepOpen()
	b, nc := NewBridge(c)
	core.Spawn(on, b)
	return notForTasks{nc.(*netConn)}
}

// A Bridge is the future behind a [NetConn], for a task that lends its connection
// to goroutines and may take it back.
type Bridge struct {
	conn          Conn // the task's alone
	reads, writes handoff[transfer]
	ends          handoff[core.Void] // CloseWrite waits for no write, and has no deadline
}

// NewBridge returns a net.Conn for c, whose calls go on while b is awaited. It does not
// spend the time to check, as [NetConn] does, that no task makes them.
func NewBridge(c Conn) (b *Bridge, nc net.Conn) {
	b = &Bridge{conn: c}
	b.reads.init()
	b.writes.init()
	b.ends.init()
	lent := &netConn{b, c.LocalAddr(), c.RemoteAddr()}
	runtime.AddCleanup(lent, func(b *Bridge) { _ = b.hangUp() }, b)
	return b, lent
}

var errReturned = fmt.Errorf("%w: it has gone back to its task", net.ErrClosed)

// Return closes the net.Conn and leaves the Conn open, for the task. It is safe
// from any goroutine, and gives net.ErrClosed if the net.Conn was closed already.
func (b *Bridge) Return() error {
	return b.ends.close(errReturned)
}

// A transfer is a Read or a Write.
type transfer struct {
	p []byte
	n int
}

// Poll finishes once the net.Conn is closed, and reports whether that was by
// Return. If not, it has closed the Conn.
func (b *Bridge) Poll(cx *core.Context) (returned bool, err error) {
	if b.ends.serve(cx, b.end) && b.reads.serve(cx, b.read) && b.writes.serve(cx, b.write) {
		return false, core.ErrPending
	}
	if b.ends.reason() != errReturned {
		b.Cancel()
		return false, nil
	}
	_ = b.hangUp() // for reads and writes
	return true, nil
}

func (b *Bridge) read(cx *core.Context, t *transfer) (err error) {
	t.n, err = b.conn.PollRead(cx, t.p)
	return err
}

func (b *Bridge) write(cx *core.Context, t *transfer) error {
	for t.n < len(t.p) {
		if !cx.Proceed() {
			return core.ErrPending
		}
		n, err := b.conn.PollWrite(cx, t.p[t.n:])
		if err != nil {
			return err
		} else if n == 0 {
			return io.ErrShortWrite
		}
		t.n += n
		cx.SpendBytes(n)
	}
	return b.conn.PollFlush(cx)
}

func (b *Bridge) end(*core.Context, *core.Void) error { return b.conn.CloseWrite() }

// Cancel closes both.
func (b *Bridge) Cancel() {
	_ = b.hangUp()     // a second time, if the goroutines were first
	_ = b.conn.Close() // their Close has returned already
}

func (b *Bridge) hangUp() error {
	err := b.ends.close(net.ErrClosed)
	_, _ = b.reads.close(net.ErrClosed), b.writes.close(net.ErrClosed)
	return err
}

// A netConn is apart from its bridge, which the executor keeps alive, so that one
// that becomes unreachable can be closed.
type netConn struct {
	b             *Bridge
	local, remote net.Addr
}

func (c *netConn) Read(p []byte) (int, error) {
	t, err := c.b.reads.do(transfer{p: p})
	return t.n, c.describe("read", err)
}

func (c *netConn) Write(p []byte) (int, error) {
	t, err := c.b.writes.do(transfer{p: p})
	return t.n, c.describe("write", err)
}

func (c *netConn) CloseWrite() error {
	_, err := c.b.ends.do(core.Void{})
	return c.describe("close", err)
}

func (c *netConn) Close() error { return c.describe("close", c.b.hangUp()) }

func (c *netConn) LocalAddr() net.Addr  { return c.local }
func (c *netConn) RemoteAddr() net.Addr { return c.remote }

func (c *netConn) SetDeadline(t time.Time) error {
	if err := c.SetReadDeadline(t); err != nil {
		return err
	}
	return c.SetWriteDeadline(t)
}

func (c *netConn) SetReadDeadline(t time.Time) error {
	return c.describe("set", c.b.reads.setDeadline(t))
}

func (c *netConn) SetWriteDeadline(t time.Time) error {
	return c.describe("set", c.b.writes.setDeadline(t))
}

// describe words err as package net does. It also keeps c alive through a call.
func (c *netConn) describe(op string, err error) error {
	runtime.KeepAlive(c)
	if err == nil || err == io.EOF || err == io.ErrUnexpectedEOF {
		return err
	}
	if _, described := errors.AsType[*net.OpError](err); described {
		return err
	}
	return &net.OpError{Op: op, Net: c.local.Network(), Source: c.local, Addr: c.remote, Err: err}
}

// notForTasks refuses the calls that would block an executor.
type notForTasks struct{ *netConn }

func (c notForTasks) Read(p []byte) (int, error) {
	if err := core.CheckBlocking("a NetConn's Read", "a Read of the connection under it, or future.Blocking,"); err != nil {
		return 0, c.describe("read", err)
	}
	return c.netConn.Read(p)
}

func (c notForTasks) Write(p []byte) (int, error) {
	if err := core.CheckBlocking("a NetConn's Write", "a WriteAll of the connection under it, or future.Blocking,"); err != nil {
		return 0, c.describe("write", err)
	}
	return c.netConn.Write(p)
}

func (c notForTasks) CloseWrite() error {
	if err := core.CheckBlocking("a NetConn's CloseWrite", "it through future.Blocking"); err != nil {
		return c.describe("close", err)
	}
	return c.netConn.CloseWrite()
}
