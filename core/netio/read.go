package netio

import (
	"errors"
	"io"
	"net"
	"syscall"

	"github.com/rouse-rt/rouse/core"
)

// PollRead reads what has arrived into p. It gives io.EOF at the end of the
// stream, and never both bytes and an error.
func (c *Conn) PollRead(cx *core.Context, p []byte) (n int, err error) {
	if err = c.enter(cx); err == nil && len(p) > 0 {
		err = c.try(cx, core.Readable, func(fd int) (err error) {
			n, err = c.read(cx, fd, p)
			return err
		})
	}
	return n, c.readResult(err)
}

// readResult ends every read. It keeps a failure in sending from looking like a
// clean end, or like an answer that is still to come. A peer that has hung up
// may have sent last words, which are read first.
func (c *Conn) readResult(err error) error {
	switch err {
	case nil, core.ErrPending:
		c.clear(replied)
		c.readWaits = err != nil
	case io.EOF:
		c.set(readEnded)
	}
	if (err == io.EOF || err == core.ErrPending) && c.is(sendFailed) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if q := c.out.Load(); q != nil && (err == io.EOF && !errors.Is(q.err, syscall.EPIPE) || !hungUp(q.err)) {
			return q.err
		}
	}
	return c.wrap("read", err)
}

func (c *Conn) read(cx *core.Context, fd int, p []byte) (int, error) {
	p = p[:min(len(p), maxTransfer)]
	n, err := c.readFD(fd, p)
	switch {
	case err != nil:
		return 0, err
	case n == 0:
		return 0, io.EOF
	case n < len(p) && c.info.shortReads:
		c.source.Drained(cx)
	}
	return n, nil
}

// maxTransfer is the most that one call moves: macOS and FreeBSD refuse 2 GB.
const maxTransfer = 1 << 30

// Read returns a future for [Conn.PollRead]. Cancelling it loses nothing.
func (c *Conn) Read(p []byte) ReadFuture { return ReadFuture{waiter{c}, p} }

// ReadFuture is the future of [Conn.Read].
type ReadFuture struct {
	waiter
	p []byte
}

// Poll implements [core.Future].
func (f ReadFuture) Poll(cx *core.Context) (int, error) { return f.c.PollRead(cx, f.p) }

// Readable returns a future that finishes when a read is worth trying, so that
// a task need not hold a buffer while it waits. It is a hint: follow it with
// [Conn.PollRead], and wait again if that is pending. [Conn.Borrow] does both.
func (c *Conn) Readable() ReadableFuture { return ReadableFuture{waiter{c}} }

// ReadableFuture is the future of [Conn.Readable].
type ReadableFuture struct{ waiter }

// Poll implements [core.Future].
func (f ReadableFuture) Poll(cx *core.Context) (core.Void, error) {
	c := f.c
	if err := c.enter(cx); err != nil {
		return core.Void{}, c.wrap("read", err)
	}
	if !c.acquire(shortUse) {
		return core.Void{}, c.wrap("read", net.ErrClosed)
	}
	defer c.release(shortUse)
	fd := int(c.fd)
	err := c.source.Ready(cx, fd, core.Readable)
	if err == nil && !c.readyByEvent(cx) && !sysReadable(fd) {
		err = c.source.Wait(cx, fd, core.Readable)
	}
	c.readWaits = err == core.ErrPending
	return core.Void{}, c.wrap("read", err)
}

// readyByEvent reports whether a nil from Source.Ready means that input has come,
// and not only that a try is allowed.
func (c *Conn) readyByEvent(cx *core.Context) bool {
	return c.source.Joined(cx) && !c.is(exposed) && !cx.InLastTry() && !c.source.Expired(core.Readable)
}

// A waiter is the part of a read's future that ends its wait.
type waiter struct{ c *Conn }

// Cancel ends the wait.
func (w waiter) Cancel() { w.c.source.Cancel(core.Readable) }
