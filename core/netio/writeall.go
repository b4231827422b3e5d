package netio

import (
	"cmp"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/output"
)

// WriteAll returns a future that takes all of p, or gives an error and the count
// that it took. The bytes of two writes never mix.
//
// Up to 64 KB are taken whole or not at all; what the kernel has no room for
// waits in the send queue. Of a larger write that is cancelled,
// [WriteAllFuture.Written] says how much was taken, and awaiting it again goes on.
func (c *Conn) WriteAll(p []byte) WriteAllFuture {
	if len(p) > output.Whole {
		return WriteAllFuture{c: c, large: output.NewLarge(&unqueued{Conn: c}, &c.turn, nil, p)}
	}
	return WriteAllFuture{c: c, p: p}
}

// unqueued leaves the waiting to PollWrite, so that a large write is not copied.
// Only a writer that cannot wait for its turn has the rest queued.
type unqueued struct {
	*Conn
	begun bool
}

func (u *unqueued) BeginWrite(cx *core.Context, ifFull IfFull) error {
	if ifFull == Wait {
		return nil
	}
	err := u.Conn.BeginWrite(cx, ifFull)
	u.begun = err == nil
	return err
}

func (u *unqueued) EndWrite(cx *core.Context) error {
	if !u.begun {
		return nil
	}
	u.begun = false
	return u.Conn.EndWrite(cx)
}

// WriteVectored is [Conn.WriteAll] for any number of slices. Small ones share a
// system call. It does not modify bufs.
func (c *Conn) WriteVectored(bufs [][]byte) WriteAllFuture {
	return WriteAllFuture{c: c, large: output.NewLarge(c, &c.turn, nil, bufs...)}
}

// WriteAllFuture is the future of [Conn.WriteAll] and [Conn.WriteVectored].
type WriteAllFuture struct {
	c     *Conn
	p     []byte
	large *output.Large
}

// Poll implements [core.Future].
func (f WriteAllFuture) Poll(cx *core.Context) (n int, err error) {
	if f.large != nil {
		if n, err = f.large.Poll(cx); err == nil {
			err = f.c.endOwnWrite()
		}
		return n, err
	}
	if n, err = f.c.PollWrite(cx, f.p); err != nil || n == len(f.p) {
		return n, err
	}
	if err = output.Put(cx, f.c, Exceed, f.p[n:]); err != nil {
		return n, err
	}
	return len(f.p), nil
}

// Cancel ends the wait, and lets other writes go on.
func (f WriteAllFuture) Cancel() {
	f.large.Cancel()
	f.c.source.Cancel(core.Writable)
}

// Written returns how many bytes a pending or cancelled write has taken. They
// are sent like any others.
func (f WriteAllFuture) Written() int { return f.large.Written() }

// TryWrite takes all of p, or nothing and gives [ErrFull]. It never waits, so one
// task can write to many connections without the slowest holding up the rest.
func (c *Conn) TryWrite(cx *core.Context, p []byte) error { return output.Put(cx, c, Refuse, p) }

// TryWriteShared is TryWrite for bytes that nobody will ever change. The queue
// refers to them, so a message for many connections is in memory once.
func (c *Conn) TryWriteShared(cx *core.Context, p []byte) error {
	if len(p) < sharedWrite {
		return c.TryWrite(cx, p)
	}
	if err := c.BeginWrite(cx, Refuse); err != nil {
		return err
	}
	_, err := c.enqueue(p, true)
	return cmp.Or(err, c.EndWrite(cx))
}

// WriteSome returns a future for [Conn.PollWrite]. If it is cancelled, nothing was
// written.
func (c *Conn) WriteSome(p []byte) WriteSomeFuture { return WriteSomeFuture{c, p} }

// WriteSomeFuture is the future of [Conn.WriteSome].
type WriteSomeFuture struct {
	c *Conn
	p []byte
}

// Poll implements [core.Future].
func (f WriteSomeFuture) Poll(cx *core.Context) (int, error) { return f.c.PollWrite(cx, f.p) }

// Cancel ends the wait.
func (f WriteSomeFuture) Cancel() { f.c.source.Cancel(core.Writable) }

// Flush returns a future for [Conn.PollFlush]. Cancelling it loses nothing.
func (c *Conn) Flush() core.Future[core.Void] { return flush{c} }

type flush struct{ c *Conn }

func (f flush) Poll(cx *core.Context) (core.Void, error) { return core.Void{}, f.c.PollFlush(cx) }
