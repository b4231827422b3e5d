package netio

import (
	"slices"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/bufpool"
)

// Large buffers save bulk transfers a quarter of their cost. Other connections
// take small ones, since a blocked write keeps its buffer.
const smallBuffer, largeBuffer = 64 << 10, 256 << 10

// A Buffer holds the bytes of one read, up to 256 KB, in pooled memory.
type Buffer bufpool.Buffer

// Bytes returns what was read. It is valid until Release.
func (b *Buffer) Bytes() []byte { return slices.Clip((*bufpool.Buffer)(b).Bytes()) }

// Release gives the buffer back. One that is never released is only garbage.
func (b *Buffer) Release() {
	if len(b.Bytes()) == 0 {
		panic("netio: Buffer released twice")
	}
	bufpool.Put((*bufpool.Buffer)(b))
}

// Borrow returns a future that reads into a pooled buffer. It takes the buffer
// only when there are bytes, so an idle connection holds none. Cancelling it
// loses nothing.
func (c *Conn) Borrow() BorrowFuture { return BorrowFuture{waiter{c}} }

// BorrowFuture is the future of [Conn.Borrow].
type BorrowFuture struct{ waiter }

// Poll returns a buffer that is not empty, or io.EOF at the end of the stream.
func (f BorrowFuture) Poll(cx *core.Context) (b *Buffer, err error) {
	c := f.c
	if err := c.enter(cx); err != nil {
		return nil, c.wrap("read", err)
	}
	err = c.try(cx, core.Readable, func(fd int) error {
		size := smallBuffer
		if c.is(bulk) {
			size = largeBuffer
		}
		buf := bufpool.Get(size)
		n, err := c.read(cx, fd, buf.Room())
		switch {
		case err != nil:
			bufpool.Put(buf)
			return err
		case n < smallBuffer:
			c.clear(bulk)
		default:
			c.set(bulk)
		}
		buf.Added(n)
		b = (*Buffer)(buf)
		return nil
	})
	return b, c.readResult(err)
}

// Discard releases a buffer that nobody will get.
func (BorrowFuture) Discard(b *Buffer) { b.Release() }
