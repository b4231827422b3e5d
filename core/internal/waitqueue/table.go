package waitqueue

import (
	"maps"
	"sync"

	"github.com/rouse-rt/rouse/core"
)

// A table holds the places of a queue. Each is in both maps, but for one whose
// ticket is zero.
type table struct {
	queue *Queue
	guard *Guard

	byKey    map[key]*place
	byTicket map[Ticket]*place
	peak     int          // the most places that these maps have held
	lists    [states]list // the places in each state, oldest first

	arrivals uint64     // places added so far
	permits  int        // as the owner last said
	reserved int        // of those, for the granted places
	woken    core.Waker // whom the current change must wake
	timerSet bool       // expire will be called
}

// smallTable is the number of places up to which a table is not worth cleaning as it changes.
const smallTable = 32

var tables = sync.Pool{New: func() any {
	return &table{byKey: map[key]*place{}, byTicket: map[Ticket]*place{}}
}}

func newTable(q *Queue, g *Guard, permits int) *table {
	t := tables.Get().(*table)
	t.queue, t.guard, t.permits = q, g, permits
	return t
}

func (t *table) recycle() {
	t.queue, t.guard = nil, nil
	tables.Put(t)
}

func (t *table) first(s state) *place { return t.lists[s].first }

func (t *table) free() int { return t.permits - t.reserved }

func (t *table) acquire(c Caller, need int) bool {
	p := t.find(c, need)
	if p == nil || p.state != granted {
		t.grant() // it frees what ended tasks had
	}
	first := t.first(waiting)
	isNext := p == nil && first == nil || p != nil && p.state == expired && (first == nil || p.arrival < first.arrival)
	if p != nil && p.state == granted || isNext && need <= t.free() {
		if t.permits -= need; p != nil {
			t.remove(p)
		}
		return true
	}
	switch {
	case c.Waker == nil:
		t.startExpiry()
	case p == nil:
		if len(t.byKey) == t.peak { // only before the maps grow
			t.sweep()
		}
		t.add(key{c.Waker, need}, c.Ticket, c.task())
	case p.state == expired:
		t.lists[expired].remove(p)
		t.lists[waiting].insertByArrival(p)
		p.state = waiting
	}
	return false
}

// find returns c's place, or nil, and records that c uses it.
func (t *table) find(c Caller, need int) *place {
	p := t.byTicket[c.Ticket]
	if p == nil {
		if p = t.byKey[key{c.Waker, need}]; p == nil {
			return nil
		}
		t.setTicket(p, c.Ticket)
		p.shared = true
	} else if c.Waker != nil && p.waker != c.Waker {
		// The future has moved, or two tasks have a copy; nothing tells which.
		if p.others == nil {
			p.others = new(wakerSet)
		}
		p.others.set.Add(c.Waker)
		p.shared, p.moved = true, true
	}
	p.task = c.task()
	return p
}

// grant serves the line for as long as the permits last.
func (t *table) grant() {
	for t.first(granted) != nil && t.first(granted).ended() {
		t.leave(t.first(granted))
	}
	for p := t.first(waiting); p != nil; p = t.first(waiting) {
		switch {
		case p.ended():
			t.leave(p)
		case p.need <= t.free():
			t.setState(p, granted)
			t.wake(p)
		default:
			return
		}
	}
}

func (t *table) cancel(ticket Ticket) {
	if p := t.byTicket[ticket]; p != nil {
		t.abandon(p)
	}
}

// abandon is leave for a place that may hold news.
func (t *table) abandon(p *place) {
	task, hasNews := p.task, p.state == notified
	t.leave(p)
	if !hasNews || task == nil || task.Done() {
		return
	}
	// The news stays with the task: its next wait may have another waker.
	k := key{task, 1}
	if p = t.byKey[k]; p == nil {
		t.setState(t.add(k, 0, task), notified)
	} else {
		t.notify(p)
	}
}

func (t *table) notifyAll() {
	t.permits -= t.reserved
	for _, s := range [...]state{granted, expired, waiting} {
		for t.first(s) != nil {
			t.notify(t.first(s))
		}
	}
	t.sweep()
}

func (t *table) notify(p *place) {
	if p.state == waiting {
		t.wake(p)
	}
	t.setState(p, notified)
}

func (t *table) takeNotified(c Caller) bool {
	p := t.byTicket[c.Ticket]
	if p == nil {
		p = t.byKey[key{c.Waker, 1}]
	}
	if p == nil {
		// What cancel left for the task. News with a ticket is another future's.
		if p = t.byKey[key{c.task(), 1}]; p != nil && p.ticket != 0 {
			return false
		}
	}
	if p == nil || p.state != notified {
		return false
	}
	t.remove(p)
	return true
}

func (t *table) removeAll() {
	for s := range states {
		for p := t.first(s); p != nil; p = t.first(s) {
			if s == waiting {
				t.wake(p)
			}
			t.remove(p)
		}
	}
}

// sweep drops ended places until it has met two others. A map is
// walked from a random start, so that keeps them in proportion to the live ones.
func (t *table) sweep() {
	if len(t.byKey) <= smallTable {
		return
	}
	live := 0
	for _, p := range t.byKey {
		if p.ended() {
			t.abandon(p)
		} else if live++; live == 2 {
			return
		}
	}
}

// add puts a new place at the end of the line.
func (t *table) add(k key, ticket Ticket, task *core.Task) *place {
	p := places.Get().(*place)
	t.arrivals++
	p.key, p.task, p.arrival = k, task, t.arrivals
	t.byKey[k] = p
	t.peak = max(t.peak, len(t.byKey))
	t.setTicket(p, ticket)
	t.setState(p, waiting)
	return p
}

// leave removes a place that has had no result. Any other future that relies on
// it is woken, to get back in line.
func (t *table) leave(p *place) {
	if p.shared && p.state == waiting {
		t.wake(p)
	}
	t.remove(p)
}

func (t *table) remove(p *place) {
	t.setState(p, unused)
	delete(t.byKey, p.key)
	delete(t.byTicket, p.ticket)
	*p = place{}
	places.Put(p)
}

// compact copies maps that are mostly unused, since a map never shrinks.
func (t *table) compact() {
	if t.peak > smallTable && len(t.byKey) < t.peak/16 {
		t.byKey, t.byTicket = maps.Collect(maps.All(t.byKey)), maps.Collect(maps.All(t.byTicket))
		t.peak = len(t.byKey)
	}
}

func (t *table) setTicket(p *place, ticket Ticket) {
	if p.ticket != 0 {
		delete(t.byTicket, p.ticket)
	}
	if p.ticket = ticket; ticket != 0 {
		t.byTicket[ticket] = p
	}
}

// setState moves p to the end of the list for s.
func (t *table) setState(p *place, s state) {
	if p.state != unused {
		t.lists[p.state].remove(p)
	}
	if s != unused {
		t.lists[s].pushBack(p)
	}
	if p.state == granted {
		t.reserved -= p.need
	}
	if s == granted {
		t.reserved += p.need
		p.ticksLeft = 1 << p.expiries
		if p.task != nil {
			p.polls, _ = p.task.Progress()
		}
	}
	p.state = s
}

func (t *table) wake(p *place) {
	t.woken = Combine(t.woken, p.waker)
	if p.others != nil {
		t.woken, p.others = Combine(t.woken, p.others), nil
	}
}
