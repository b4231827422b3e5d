// Package bufpool is the one pool of byte buffers.
package bufpool

import (
	"math/bits"
	"sync"
)

// Memory comes in powers of two, named by their exponent.
const (
	smallestClass = 9
	largestClass  = 22 // that is pooled
)

var pools [largestClass + 1]sync.Pool

// A Buffer is borrowed memory. The methods of nil give no bytes and no room.
type Buffer struct{ mem []byte }

// Bytes returns what has been added. Past its length lie other connections' bytes.
func (b *Buffer) Bytes() []byte {
	if b == nil {
		return nil
	}
	return b.mem
}

// Room returns the memory after Bytes.
func (b *Buffer) Room() []byte {
	mem := b.Bytes()
	return mem[len(mem):cap(mem)]
}

// Added moves the first n bytes of Room to Bytes.
func (b *Buffer) Added(n int) { b.mem = b.mem[:len(b.mem)+n] }

// Append adds p, which has to fit.
func (b *Buffer) Append(p []byte) { b.Added(copy(b.Room()[:len(p)], p)) }

// Reset empties b.
func (b *Buffer) Reset() { b.mem = b.mem[:0] }

// Get returns an empty buffer with room for at least n bytes.
func Get(n int) *Buffer {
	class := max(bits.Len(uint(max(n, 1)-1)), smallestClass)
	if class <= largestClass {
		if b, ok := pools[class].Get().(*Buffer); ok {
			return b
		}
	}
	return &Buffer{make([]byte, 0, 1<<class)}
}

// Put gives b back.
func Put(b *Buffer) {
	Poison(b.mem)
	b.mem = b.mem[:0]
	if class := bits.Len(uint(cap(b.mem) - 1)); class <= largestClass {
		pools[class].Put(b)
	}
}
