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
	at, err := f.take(cx)
	if err != nil {
		return 0, err
	}
	for more := true; more; more = err == nil && at.slice < len(f.bufs) {
		err = f.c.try(cx, core.Writable, func(fd int) error {
			w := windows.Get().(*window)
			defer windows.Put(w)
			n, err := w.write(fd, at.fill(w.slices[:0], f.bufs), f.c.info.socket)
			if err == nil {
				at.advance(f.bufs, n)
			}
			return err
		})
	}
	return f.leave(cx, at, f.c.wrap("writev", err))
}

// fill appends to next the slices, none of them empty, for one call.
func (at *cursor) fill(next, bufs [][]byte) [][]byte {
	room, offset := maxTransfer, at.offset
	for _, b := range bufs[at.slice:] {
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

func (at *cursor) advance(bufs [][]byte, n int) {
	at.written += n
	at.offset += n
	for at.slice < len(bufs) && at.offset >= len(bufs[at.slice]) {
		at.offset -= len(bufs[at.slice])
		at.slice++
	}
}
