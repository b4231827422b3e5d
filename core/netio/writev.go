//go:build unix

package netio

import (
	"sync"

	"github.com/rouse-rt/rouse/core"
)

// maxSlices is IOV_MAX on every supported system.
const maxSlices = 1024

// WriteVectored is [Conn.WriteAll] for any number of slices, with one system
// call for as many as the kernel takes. It does not modify bufs.
func (c *Conn) WriteVectored(bufs [][]byte) WriteVectoredFuture {
	return WriteVectoredFuture{c.newTurn(), bufs}
}

// WriteVectoredFuture is the future of [Conn.WriteVectored].
type WriteVectoredFuture struct {
	turn
	bufs [][]byte
}

var windows = sync.Pool{New: func() any { return new(window) }}

// Poll implements [core.Future].
func (f WriteVectoredFuture) Poll(cx *core.Context) (int, error) {
	return f.c.writeAll(cx, &write{ticket: f.ticket, bufs: f.bufs})
}

func (c *Conn) pushVectored(cx *core.Context, w *write) (err error) {
	for w.advance(0); err == nil && w.slice < len(w.bufs); {
		err = c.try(cx, core.Writable, func(fd int) error {
			next := windows.Get().(*window)
			defer windows.Put(next)
			n, err := next.write(fd, w.fill(next.slices[:0]), c.info.socket)
			if err == nil {
				w.advance(n)
			}
			return err
		})
	}
	return c.wrap("writev", err)
}

// fill appends to next the slices, none of them empty, for one call.
func (w *write) fill(next [][]byte) [][]byte {
	room, offset := maxTransfer, w.offset
	for _, b := range w.bufs[w.slice:] {
		b, offset = b[offset:], 0
		if b = b[:min(len(b), room)]; len(b) > 0 {
			next, room = append(next, b), room-len(b)
		}
		if len(next) == maxSlices || room == 0 {
			break
		}
	}
	return next
}

func (w *write) advance(n int) {
	w.written += n
	w.offset += n
	for w.slice < len(w.bufs) && w.offset >= len(w.bufs[w.slice]) {
		w.offset -= len(w.bufs[w.slice])
		w.slice++
	}
}
