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
	expired        // woken and polled, but did not collect; out of line until it is polled again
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
	arrival    uint64 // orders the line
	polls      uint16 // of task, when the grant was made
	moved      bool   // it has been polled with another waker than its key's
	ticksLeft  int32  // until its grant expires
	expiries   uint8  // of its grants so far
	state      state
	shared     bool // more than one future or waker has used it
}

var places = sync.Pool{New: func() any { return new(place) }}

// ended reports whether nobody waits at p any more: its task has ended, or the
// part of it that had a waker of its own, such as an arm of a race.
func (p *place) ended() bool {
	if p.task != nil && p.task.Done() {
		return true
	}
	w, ok := p.waker.(interface{ Done() bool })
	return ok && !p.moved && w.Done()
}

// ignoresGrant reports whether p's task has had a whole poll in which to collect
// the grant. A goroutine always comes for its own.
func (p *place) ignoresGrant() bool {
	if p.task == nil {
		return false
	}
	polls, idle := p.task.Progress()
	return idle || polls-p.polls >= 2
}

// A list is a doubly linked list of places. Unlike container/list, it allocates
// nothing.
type list struct{ first, last *place }

// insert puts p between two neighbours. Nil stands for an end of the list.
func (l *list) insert(prev, p, next *place) {
	l.link(prev, p)
	l.link(p, next)
}

func (l *list) pushBack(p *place) { l.insert(l.last, p, nil) }

// insertByArrival puts p ahead of the first place that came after it.
func (l *list) insertByArrival(p *place) {
	prev, next := (*place)(nil), l.first
	for next != nil && next.arrival < p.arrival {
		prev, next = next, next.next
	}
	l.insert(prev, p, next)
}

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
