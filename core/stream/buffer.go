package stream

import (
	"slices"

	"github.com/rouse-rt/rouse/core/internal/bufpool"
)

// A buffer is a queue of bytes in borrowed memory. The zero value holds none.
type buffer struct {
	pooled *bufpool.Buffer // its length is the end of the queue
	head   int             // the start of the queue
}

func (b *buffer) size() int { return len(b.pooled.Bytes()) - b.head }

// bytes has no spare capacity, where another connection's bytes may lie.
func (b *buffer) bytes() []byte { return slices.Clip(b.pooled.Bytes()[b.head:]) }

// move takes the queue to new memory with room for n bytes. That comes in powers of
// two, so a full buffer at least doubles.
func (b *buffer) move(n int) {
	next := bufpool.Get(b.size() + n)
	next.Append(b.bytes())
	b.release()
	b.pooled = next
}

// release empties the buffer and gives its memory back.
func (b *buffer) release() {
	if b.pooled != nil {
		bufpool.Put(b.pooled)
		*b = buffer{}
	}
}

// A readSize follows the traffic, so that bulk takes few reads while a small
// frame that is held across a wait pins little memory.
type readSize uint8

const (
	smallestRead = 4 << 10
	largestRead  = smallestRead << maxReadSize

	maxReadSize readSize = 5
)

func (r readSize) bytes() int { return smallestRead << r }

func (r *readSize) observe(n int) {
	if n >= r.bytes() {
		*r = min(*r+2, maxReadSize)
	} else if n < r.bytes()/4 && *r > 0 {
		*r--
	}
}
