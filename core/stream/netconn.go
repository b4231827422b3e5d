package stream

import (
	"errors"
	"io"
	"net"
	"runtime"
	"time"

	"github.com/rouse-rt/rouse/core"
)

// NetConn returns a net.Conn for goroutines, which owns c and also has CloseWrite.
// A task does its reads and writes, so they go on only while the executor runs,
// and no task may call them. That task ends when the net.Conn is closed, and
// closes it if it is cancelled.
func NetConn(on core.Spawner, c Conn) net.Conn {
	b := &bridge{conn: c}
	b.reads.init()
	b.writes.init()
	b.ends.init()
	nc := &netConn{b, c.LocalAddr(), c.RemoteAddr()}
	runtime.AddCleanup(nc, func(b *bridge) { _ = b.hangUp() }, b)
	core.Spawn(on, b)
	return nc
}

// A bridge is the task behind a netConn.
type bridge struct {
	conn          Conn // the task's alone
	reads, writes lane[transfer]
	ends          lane[core.Void] // CloseWrite waits for no write, and has no deadline
}

// A transfer is a Read or a Write.
type transfer struct {
	p []byte
	n int
}

func (b *bridge) Poll(cx *core.Context) (core.Void, error) {
	if b.ends.serve(cx, b.end) && b.reads.serve(cx, b.read) && b.writes.serve(cx, b.write) {
		return core.Void{}, core.ErrPending
	}
	b.Cancel()
	return core.Void{}, nil
}

func (b *bridge) read(cx *core.Context, t *transfer) (err error) {
	t.n, err = b.conn.PollRead(cx, t.p)
	return err
}

func (b *bridge) write(cx *core.Context, t *transfer) error {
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

func (b *bridge) end(*core.Context, *core.Void) error { return b.conn.CloseWrite() }

func (b *bridge) Cancel() {
	_ = b.hangUp()     // a second time, if the goroutines were first
	_ = b.conn.Close() // their Close has returned already
}

func (b *bridge) hangUp() error {
	err := b.reads.close()
	_, _ = b.writes.close(), b.ends.close()
	return err
}

// A netConn is apart from its bridge, which the executor keeps alive, so that one
// that becomes unreachable can be closed.
type netConn struct {
	b             *bridge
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
