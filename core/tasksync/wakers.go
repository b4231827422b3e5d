package tasksync

import (
	"sync"

	"github.com/rouse-rt/rouse/core"
)

// both returns one waker, to be woken once, for a and then b. Either may be nil.
func both(a, b core.Waker) core.Waker {
	if a == nil {
		return b
	}
	return extend(a, b)
}

func extend(a, b core.Waker) core.Waker {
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

// sharers are the tasks that have polled one future. It may have moved from one
// to the next, or they may all wait for it; nothing tells which.
type sharers struct{ set core.WakerSet }

func (s *sharers) Wake() { s.set.Wake(nil) }

// remember returns a waiter's waker after a poll by w, which may be nil.
func remember(known, w core.Waker) core.Waker {
	if w == nil || w == known {
		return known
	}
	all, ok := known.(*sharers)
	if !ok {
		all = new(sharers)
		all.set.Add(known)
	}
	all.set.Add(w)
	return all
}

// A bell wakes a goroutine. Its capacity is 1.
type bell chan struct{}

func (b bell) Wake() {
	select {
	case b <- struct{}{}:
	default:
	}
}
