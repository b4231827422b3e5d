package stream

import (
	"math/bits"
	"sync"
)

// Memory comes in powers of two, named by their exponent.
const (
	smallestClass = 9
	largestClass  = 20 // that is pooled
)

var pools [largestClass + 1]sync.Pool

// A buffer is a queue of bytes in borrowed memory. The zero value holds none.
type buffer struct {
	mem  []byte  // its length is the end of the queue
	head int     // the start of the queue
	home *[]byte // what goes back to the pool
}

func (b *buffer) size() int { return len(b.mem) - b.head }

// bytes has no spare capacity, where another connection's bytes may lie.
func (b *buffer) bytes() []byte { return b.mem[b.head:len(b.mem):len(b.mem)] }

// room is the memory after the queue; added counts a part of it in.
func (b *buffer) room() []byte { return b.mem[len(b.mem):cap(b.mem)] }
func (b *buffer) added(n int)  { b.mem = b.mem[:len(b.mem)+n] }

func (b *buffer) append(p []byte) {
	b.reserve(len(p))
	b.mem = append(b.mem, p...)
}

func (b *buffer) reserve(n int) {
	if cap(b.mem)-len(b.mem) < n {
		b.move(n)
	}
}

// move takes the queue to new memory with room for n bytes, and for no fewer
// than it copies, which keeps the total of copying linear.
func (b *buffer) move(n int) {
	class := max(bits.Len(uint(b.size()+max(n, b.size(), 1)-1)), smallestClass)
	var home *[]byte
	if class <= largestClass {
		home, _ = pools[class].Get().(*[]byte)
	}
	if home == nil {
		home = new(make([]byte, 0, 1<<class))
	}
	mem := append(*home, b.bytes()...)
	b.release()
	b.mem, b.home = mem, home
}

// release empties the buffer and gives its memory back.
func (b *buffer) release() {
	if b.home == nil {
		return
	}
	poison(b.mem)
	if class := bits.Len(uint(cap(b.mem) - 1)); class <= largestClass {
		pools[class].Put(b.home)
	}
	*b = buffer{}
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
