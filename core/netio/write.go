//go:build unix

package netio

import (
	"sync"

	"github.com/rouse-rt/rouse/core"
)

// PollWrite writes as much of p as the kernel takes, which unlike an io.Writer
// may be only a part. It never gives both a count and an error.
func (c *Conn) PollWrite(cx *core.Context, p []byte) (n int, err error) {
	err = c.try(cx, core.Writable, func(fd int) (err error) {
		n, err = sysWrite(fd, p[:min(len(p), maxTransfer)], c.info.socket)
		return err
	})
	if err != nil {
		return 0, c.wrap("write", err)
	}
	return n, nil
}

// Write returns a future for [Conn.PollWrite]. If it is cancelled, nothing was
// written.
func (c *Conn) Write(p []byte) WriteFuture { return WriteFuture{waiter{c}, p} }

// WriteFuture is the future of [Conn.Write].
type WriteFuture struct {
	waiter
	p []byte
}

// Poll implements [core.Future].
func (f WriteFuture) Poll(cx *core.Context) (int, error) { return f.c.PollWrite(cx, f.p) }

// WriteAll returns a future that writes all of p, or gives an error and the
// count that went out. The bytes of two such futures never mix. Cancelling it
// may leave a part written: Written says how much, and awaiting it again goes
// on from there.
func (c *Conn) WriteAll(p []byte) WriteAllFuture { return WriteAllFuture{c.newTurn(), p} }

// WriteAllFuture is the future of [Conn.WriteAll].
type WriteAllFuture struct {
	turn
	p []byte
}

// Poll implements [core.Future].
func (f WriteAllFuture) Poll(cx *core.Context) (int, error) {
	at, err := f.take(cx)
	if err != nil {
		return 0, err
	}
	for more := true; more; more = err == nil && at.written < len(f.p) {
		var n int
		n, err = f.c.PollWrite(cx, f.p[at.written:])
		at.written += n
	}
	return f.leave(cx, at, err)
}

// A turn is a write that has the connection to itself from its first byte to
// its last. Its progress lives in the Conn, so that its future can be a value.
type turn struct {
	c      *Conn
	ticket uint32
}

// A cursor is how far a write has come.
type cursor struct {
	written       int
	slice, offset int // for a vectored write
}

// blockedWrite exists once a write on the connection has had to wait.
type blockedWrite struct {
	mu     sync.Mutex
	ticket uint32 // whose cursor at is
	at     cursor
	queue  core.WakerSet // writes that wait for their turn
}

func (c *Conn) newTurn() turn {
	for {
		if ticket := c.tickets.Add(1); ticket != 0 {
			return turn{c, ticket}
		}
	}
}

func (c *Conn) lockBlocked() *blockedWrite {
	if c.blocked.Load() == nil {
		c.blocked.CompareAndSwap(nil, new(blockedWrite))
	}
	b := c.blocked.Load()
	b.mu.Lock()
	return b
}

func (t turn) claim() bool {
	return t.c.writer.CompareAndSwap(0, t.ticket) || t.c.writer.Load() == t.ticket
}

// take returns where to go on from, or ErrPending while it is another's turn.
func (t turn) take(cx *core.Context) (at cursor, err error) {
	if t.c.blocked.Load() == nil && t.claim() {
		return cursor{}, nil
	}
	b := t.c.lockBlocked()
	if !t.claim() {
		b.queue.Add(cx.Waker())
		err = core.ErrPending
	} else if b.ticket == t.ticket {
		at = b.at
	}
	b.mu.Unlock()
	return at, err
}

// leave saves the progress of a pending write, or ends the turn.
func (t turn) leave(cx *core.Context, at cursor, err error) (int, error) {
	if err == core.ErrPending {
		b := t.c.lockBlocked()
		b.ticket, b.at = t.ticket, at
		b.mu.Unlock()
		return 0, err
	}
	t.pass(cx, true)
	return at.written, err
}

func (t turn) pass(cx *core.Context, finished bool) {
	if !t.c.writer.CompareAndSwap(t.ticket, 0) || t.c.blocked.Load() == nil {
		return
	}
	b := t.c.lockBlocked()
	if finished && b.ticket == t.ticket {
		b.ticket = 0
	}
	queue := b.queue.Take()
	b.mu.Unlock()
	queue.Wake(cx)
}

// Cancel ends the wait, and lets other writes go on.
func (t turn) Cancel() {
	t.pass(nil, false)
	t.c.source.Interrupt()
}

// Written returns how many bytes a pending or cancelled write has sent. Ask
// before the connection's next write.
func (t turn) Written() int {
	b := t.c.lockBlocked()
	defer b.mu.Unlock()
	if b.ticket != t.ticket {
		return 0
	}
	return b.at.written
}
