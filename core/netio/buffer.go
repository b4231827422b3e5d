//go:build unix

package netio

import (
	"sync"

	"github.com/rouse-rt/rouse/core"
)

// Large buffers save bulk transfers a quarter of their cost. Other connections
// take small ones, since a blocked write keeps its buffer.
const smallBuffer, largeBuffer = 64 << 10, 256 << 10

var smallBuffers, largeBuffers sync.Pool

// A Buffer holds the bytes of one read, up to 256 KB, in pooled memory.
type Buffer struct {
	space []byte
	n     int // 0 while in the pool
	pool  *sync.Pool
}

func getBuffer(large bool) *Buffer {
	pool, size := &smallBuffers, smallBuffer
	if large {
		pool, size = &largeBuffers, largeBuffer
	}
	if b, ok := pool.Get().(*Buffer); ok {
		return b
	}
	return &Buffer{space: make([]byte, size), pool: pool}
}

// Bytes returns what was read. It is valid until Release.
func (b *Buffer) Bytes() []byte { return b.space[:b.n:b.n] }

// Release gives the buffer back. One that is never released is only garbage.
func (b *Buffer) Release() {
	if b.n == 0 {
		panic("netio: Buffer released twice")
	}
	poison(b.Bytes())
	b.n = 0
	b.pool.Put(b)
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
		large := f.c.state.Load()&bulk != 0
		b = getBuffer(large)
		switch b.n, err = f.c.read(cx, fd, b.space); {
		case err != nil:
			b.pool.Put(b)
			b = nil
		case large && b.n < smallBuffer:
			f.c.state.And(^uint32(bulk))
		case !large && b.n == smallBuffer:
			f.c.state.Or(bulk)
		}
		return err
	})
	return b, f.c.wrap("read", err)
}
