package waitqueue

import (
	"sync"

	"github.com/rouse-rt/rouse/core"
)

// A key is what the futures that share a place have in common.
type key struct {
	waker core.Waker
	need  int
}

type state uint8

const (
	unused   state = iota
	waiting        // in line
	granted        // woken to collect its permits
	expired        // woken, but too slow to collect; out of line until it is polled again
	notified       // woken by NotifyAll, whose news it keeps
	states
)

// A place is the state of the futures that wait with one key.
type place struct {
	key
	ticket     Ticket     // of the last future that was polled
	task       *core.Task // that polled it; nil for a goroutine
	others     *wakerSet  // other wakers that the future was polled with
	prev, next *place
	ticksLeft  int32 // until its grant expires
	expiries   uint8 // of its grants so far
	state      state
	shared     bool // more than one future or waker has used it
}

var places = sync.Pool{New: func() any { return new(place) }}

func (p *place) taskEnded() bool { return p.task != nil && p.task.Done() }

// A list is a doubly linked list of places. Unlike container/list, it allocates
// nothing.
type list struct{ first, last *place }

// insert puts p between two neighbours. Nil stands for an end of the list.
func (l *list) insert(prev, p, next *place) {
	l.link(prev, p)
	l.link(p, next)
}

func (l *list) pushFront(p *place) { l.insert(nil, p, l.first) }
func (l *list) pushBack(p *place)  { l.insert(l.last, p, nil) }

func (l *list) remove(p *place) {
	l.link(p.prev, p.next)
	p.prev, p.next = nil, nil
}

func (l *list) link(a, b *place) {
	if a == nil {
		l.first = b
	} else {
		a.next = b
	}
	if b == nil {
		l.last = a
	} else {
		b.prev = a
	}
}
