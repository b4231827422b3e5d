package tasksync

const (
	maxChain   = 8  // waiters that an index holds before it needs buckets
	minBuckets = 63 // sizes are odd, so that tickets at even strides spread out
)

// An index finds a waiter by its ticket. It is a hash table chained through the
// waiters. Unlike a map it costs nothing for a few, and shrinks after a crowd.
type index struct {
	few     *waiter // the only chain, while there are no buckets
	buckets *[]*waiter
	len     int
}

func (x *index) bucket(t ticket) **waiter {
	if x.buckets == nil {
		return &x.few
	}
	buckets := *x.buckets
	return &buckets[uint32(t)%uint32(len(buckets))]
}

func (x *index) find(t ticket) *waiter {
	w := *x.bucket(t)
	for w != nil && w.ticket != t {
		w = w.chain
	}
	return w
}

func (x *index) add(w *waiter) {
	x.link(w)
	if x.len++; x.len > maxChain && x.len > x.size() {
		x.resize()
	}
}

func (x *index) remove(w *waiter) {
	at := x.bucket(w.ticket)
	for *at != w {
		at = &(*at).chain
	}
	*at, w.chain = w.chain, nil
	if x.len--; x.size() > minBuckets && x.len < x.size()/16 {
		x.resize()
	}
}

func (x *index) link(w *waiter) {
	at := x.bucket(w.ticket)
	w.chain, *at = *at, w
}

func (x *index) size() int {
	if x.buckets == nil {
		return 0
	}
	return len(*x.buckets)
}

func (x *index) resize() {
	old := []*waiter{x.few}
	if x.buckets != nil {
		old = *x.buckets
	}
	x.few, x.buckets = nil, new(make([]*waiter, max(minBuckets, 3*x.len|1)))
	for _, w := range old {
		for w != nil {
			next := w.chain
			x.link(w)
			w = next
		}
	}
}
