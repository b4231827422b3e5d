package tasksync

import "sync"

// minBuckets is odd, like every size, so that tickets at even strides spread out.
const minBuckets = 31

// A crowd holds the waiters behind a queue's front: in a line, and in a hash
// table by ticket, which unlike a map shrinks again. An empty crowd is nil.
type crowd struct {
	first   *member // the line, which is a ring
	buckets []*member
	len     int
}

type member struct {
	waiter
	prev, next *member // set while it is in line
	chain      *member // in its bucket
}

var (
	crowds  = sync.Pool{New: func() any { return &crowd{buckets: make([]*member, minBuckets)} }}
	members = sync.Pool{New: func() any { return new(member) }}
)

// add returns c with w at the end of its line.
func (c *crowd) add(w waiter) *crowd {
	if c == nil {
		c = crowds.Get().(*crowd)
	}
	m := members.Get().(*member)
	m.waiter = w
	if first := c.first; first == nil {
		c.first, m.prev, m.next = m, m, m
	} else {
		m.prev, m.next = first.prev, first
		m.prev.next, first.prev = m, m
	}
	c.index(m)
	if c.len++; c.len > len(c.buckets) {
		c.resize()
	}
	return c
}

// remove returns c without t.
func (c *crowd) remove(t ticket) *crowd {
	at := c.link(t)
	m := *at
	if m == nil {
		return c
	}
	if m.inLine() {
		c.unlink(m)
	}
	*at, m.chain, m.waker = m.chain, nil, nil
	members.Put(m)
	if c.len--; len(c.buckets) > minBuckets && c.len < len(c.buckets)/16 {
		c.resize()
	}
	if c.len == 0 {
		crowds.Put(c)
		return nil
	}
	return c
}

func (c *crowd) find(t ticket) *waiter {
	if m := *c.link(t); m != nil {
		return &m.waiter
	}
	return nil
}

// unlink takes m out of the line.
func (c *crowd) unlink(m *member) {
	if m.next == m {
		c.first = nil
	} else {
		m.prev.next, m.next.prev = m.next, m.prev
		if c.first == m {
			c.first = m.next
		}
	}
	m.prev, m.next = nil, nil
}

// link returns what points to t's member: nil, if there is none.
func (c *crowd) link(t ticket) **member {
	at := c.bucket(t)
	for *at != nil && (*at).ticket != t {
		at = &(*at).chain
	}
	return at
}

func (c *crowd) bucket(t ticket) **member { return &c.buckets[uint32(t)%uint32(len(c.buckets))] }

func (c *crowd) index(m *member) {
	at := c.bucket(m.ticket)
	m.chain, *at = *at, m
}

func (c *crowd) resize() {
	old := c.buckets
	c.buckets = make([]*member, max(minBuckets, 3*c.len|1))
	for _, m := range old {
		for m != nil {
			next := m.chain
			c.index(m)
			m = next
		}
	}
}
