package waitqueue

import (
	"sync"

	"github.com/rouse-rt/rouse/core"
)

// Combine returns one waker, to be woken once, for a and then b. Either may be nil.
func Combine(a, b core.Waker) core.Waker {
	if a == nil {
		return b
	}
	return appendWaker(a, b)
}

func appendWaker(a, b core.Waker) core.Waker {
	if b == nil {
		return a
	}
	all, ok := a.(*batch)
	if !ok {
		all = batches.Get().(*batch)
		*all = append(*all, a)
	}
	*all = append(*all, b)
	return all
}

// A batch is recycled by its one Wake.
type batch []core.Waker

var batches = sync.Pool{New: func() any { return new(batch) }}

func (b *batch) Wake() {
	wakers := *b
	for i, w := range wakers {
		wakers[i] = nil
		w.Wake()
	}
	// One that is mostly unused dates from a burst; reuse would keep it alive.
	if cap(wakers) <= max(1024, 16*len(wakers)) {
		*b = wakers[:0]
		batches.Put(b)
	}
}

// A wakerSet is a [core.WakerSet] as one waker.
type wakerSet struct{ set core.WakerSet }

func (s *wakerSet) Wake() { s.set.Wake(nil) }
