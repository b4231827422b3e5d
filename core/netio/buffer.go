//go:build unix

package netio

import (
	"sync"

	"github.com/rouse-rt/rouse/core"
)

// A Buffer holds the bytes of one read, up to 64 KB, in pooled memory.
type Buffer struct {
	space *[64 << 10]byte
	n     int // 0 while in the pool
}

var buffers = sync.Pool{New: func() any { return &Buffer{space: new([64 << 10]byte)} }}

// Bytes returns what was read. It is valid until Release.
func (b *Buffer) Bytes() []byte { return b.space[:b.n:b.n] }

// Release gives the buffer back. One that is never released is only garbage.
func (b *Buffer) Release() {
	if b.n == 0 {
		panic("netio: Buffer released twice")
	}
	poison(b.Bytes())
	b.n = 0
	buffers.Put(b)
}

// Borrow returns a future that reads into a pooled buffer. It takes the buffer
// only when there are bytes, so an idle connection holds none. Cancelling it
// loses nothing.
func (c *Conn) Borrow() BorrowFuture { return BorrowFuture{waiter{c}} }

// BorrowFuture is the future of [Conn.Borrow].
type BorrowFuture struct{ waiter }

// Poll returns a buffer that is not empty, or io.EOF at the end of the stream.
func (f BorrowFuture) Poll(cx *core.Context) (b *Buffer, err error) {
	err = f.c.try(cx, core.Readable, func(fd int) (err error) {
		b = buffers.Get().(*Buffer)
		if b.n, err = f.c.read(cx, fd, b.space[:]); err != nil {
			buffers.Put(b)
			b = nil
		}
		return err
	})
	return b, f.c.wrap("read", err)
}
