//go:build unix

package netio

import (
	"slices"
	"sync"

	"github.com/rouse-rt/rouse/core"
)

// WriteAll returns a future that writes all of p, or gives an error and the
// count that went out. The bytes of two such futures never mix. Cancelling it
// may leave a part written: Written says how much, and awaiting it again goes
// on from there. A connection remembers that of its last cancelled write only.
func (c *Conn) WriteAll(p []byte) WriteAllFuture { return WriteAllFuture{c.newTurn(), p} }

// WriteAllFuture is the future of [Conn.WriteAll].
type WriteAllFuture struct {
	turn
	p []byte
}

// Poll implements [core.Future].
func (f WriteAllFuture) Poll(cx *core.Context) (int, error) {
	return f.c.writeAll(cx, &write{ticket: f.ticket, p: f.p})
}

// A turn names a write. Its progress lives in the Conn, so that its future can
// be a value.
type turn struct {
	c      *Conn
	ticket uint32
}

// Tickets are odd, so that none is 0 when the count wraps.
func (c *Conn) newTurn() turn { return turn{c, c.tickets.Add(2) - 1} }

// A write is the bytes of a turn, and how far they have come.
type write struct {
	ticket        uint32 // 0 for none
	p             []byte
	bufs          [][]byte // in place of p, for a vectored write
	written       int
	slice, offset int // in bufs
}

// partials exists once a write has had to wait with a part of it sent.
type partials struct {
	mu        sync.Mutex
	current   write   // must end before another begins
	finished  []write // ended by a later write, and not polled since
	cancelled write
}

func (c *Conn) writeAll(cx *core.Context, w *write) (n int, err error) {
	if ps := c.partials.Load(); ps != nil {
		err = ps.resume(cx, c, w)
	} else if err = c.push(cx, w); err == core.ErrPending && w.written > 0 {
		c.partials.Store(&partials{current: *w})
	}
	if err == core.ErrPending {
		return 0, err
	}
	return w.written, err
}

// push writes until w is out, or has to wait.
func (c *Conn) push(cx *core.Context, w *write) error {
	if w.bufs != nil {
		return c.pushVectored(cx, w)
	}
	for {
		n, err := c.PollWrite(cx, w.p[w.written:])
		if w.written += n; err != nil || w.written == len(w.p) {
			return err
		}
	}
}

func (ps *partials) resume(cx *core.Context, c *Conn, w *write) error {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if ps.collect(w) {
		return nil
	}
	if ps.current.ticket == w.ticket {
		*w = ps.current
	} else if ps.current.ticket != 0 {
		// Send the rest for its owner, which may be this very task, waiting for us.
		// The event that made room has woken the owner too.
		if err := c.push(cx, &ps.current); err != nil {
			return err
		}
		ps.finished = append(ps.finished, ps.current.progress())
	}
	if old := ps.cancelled; old.ticket == w.ticket {
		w.written, w.slice, w.offset, ps.cancelled = old.written, old.slice, old.offset, write{}
	}
	ps.current = write{}
	err := c.push(cx, w)
	if err == core.ErrPending && w.written > 0 {
		ps.current = *w
	}
	return err
}

// progress returns w without its bytes, which are the caller's again.
func (w write) progress() write {
	w.p, w.bufs = nil, nil
	return w
}

// collect fills in w if another write has finished it.
func (ps *partials) collect(w *write) bool {
	for i, done := range ps.finished {
		if done.ticket == w.ticket {
			*w, ps.finished = done, slices.Delete(ps.finished, i, i+1)
			return true
		}
	}
	return false
}

// Cancel ends the write.
func (t turn) Cancel() {
	t.c.source.Interrupt()
	ps := t.c.partials.Load()
	if ps == nil {
		return
	}
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if w := (write{ticket: t.ticket}); ps.collect(&w) {
		ps.cancelled = w
	} else if ps.current.ticket == t.ticket {
		ps.cancelled, ps.current = ps.current.progress(), write{}
	}
}

// Written returns how many bytes a cancelled write had sent.
func (t turn) Written() int {
	if ps := t.c.partials.Load(); ps != nil {
		ps.mu.Lock()
		defer ps.mu.Unlock()
		if ps.cancelled.ticket == t.ticket {
			return ps.cancelled.written
		}
	}
	return 0
}
