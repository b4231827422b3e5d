// Package deque is the buffer of a channel.
package deque

// A Deque is a first-in first-out buffer that can also take a value back. It
// holds its first value in place, and has other memory only for as long as a
// burst lasts. The zero value is empty.
type Deque[T any] struct {
	first T
	rest  *ring[T] // nil while the deque is empty
	len   int
}

type ring[T any] struct {
	slots []T // a power of two of them
	head  int
}

func (r *ring[T]) at(i int) *T { return &r.slots[(r.head+i)&(len(r.slots)-1)] }

// Len returns the number of values.
func (d *Deque[T]) Len() int { return d.len }

// PushBack adds v as the newest value.
func (d *Deque[T]) PushBack(v T) {
	if d.len == 0 {
		d.first = v
	} else {
		d.makeRoom()
		*d.rest.at(d.len - 1) = v
	}
	d.len++
}

// PushFront adds v as the oldest value.
func (d *Deque[T]) PushFront(v T) {
	if d.len > 0 {
		d.makeRoom()
		d.rest.head--
		*d.rest.at(0) = d.first
	}
	d.first = v
	d.len++
}

// PopFront removes the oldest value, which must exist.
func (d *Deque[T]) PopFront() T {
	var zero T
	v := d.first
	if d.len--; d.len == 0 {
		d.first, d.rest = zero, nil
	} else {
		next := d.rest.at(0)
		d.first, *next = *next, zero
		d.rest.head++
	}
	return v
}

// makeRoom sees to it that the ring has a free slot.
func (d *Deque[T]) makeRoom() {
	if d.rest == nil {
		d.rest = &ring[T]{slots: make([]T, 4)}
	} else if n := len(d.rest.slots); n == d.len-1 {
		slots := make([]T, 4*n)
		for i := range n {
			slots[i] = *d.rest.at(i)
		}
		*d.rest = ring[T]{slots: slots}
	}
}
