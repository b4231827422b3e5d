package websocket

import (
	"sync"

	"github.com/rouse-rt/rouse/core"
)

// This file bounds the memory of messages that have begun to arrive.

const (
	// smallestUnfinished is what a message counts for at least: its buffer.
	smallestUnfinished = 4 << 10
	// unfinishedStride is how much has to come for a message to count as moving.
	unfinishedStride = 16 << 10
)

// A ledger lists the unfinished messages that are under one limit.
type ledger struct {
	limit int

	mu    sync.Mutex
	total int
	ring  unfinished // its next has gone longest without a stride
}

// ledgers maps a limit to its *ledger. One for each Config would be no bound in a
// program that makes a Config for each request.
var ledgers sync.Map

func ledgerOf(limit int) *ledger {
	l, ok := ledgers.Load(limit)
	if !ok {
		empty := &ledger{limit: limit}
		empty.ring.prev, empty.ring.next = &empty.ring, &empty.ring
		l, _ = ledgers.LoadOrStore(limit, empty)
	}
	return l.(*ledger)
}

// An unfinished is a message that a read has had to wait for. It is linked by hand,
// since container/list would allocate for each large message.
type unfinished struct {
	ledger *ledger // nil if there is no such message

	// Under ledger.mu.
	c          *Conn
	prev, next *unfinished // nil once it is evicted
	size       int
	movedAt    int // its size at the last stride
}

// count follows a read that is pending with size bytes.
func (u *unfinished) count(c *Conn, size int) {
	if size == 0 {
		u.forget()
		return
	}
	if u.ledger == nil {
		u.ledger, u.c = ledgerOf(c.config.unfinishedLimit()), c
	}
	for _, evicted := range u.ledger.resize(u, max(size, smallestUnfinished)) {
		core.Spawn(evicted.ex, (*eviction)(evicted))
	}
}

func (u *unfinished) forget() {
	if l := u.ledger; l != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.remove(u)
		*u = unfinished{}
	}
}

func (u *unfinished) evicted() bool {
	if u.ledger == nil {
		return false
	}
	u.ledger.mu.Lock()
	defer u.ledger.mu.Unlock()
	return u.next == nil
}

// resize returns the connections that have to go. The last never does, so a message
// of any size can arrive.
func (l *ledger) resize(u *unfinished, size int) (evicted []*Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case u.size > 0 && u.next == nil:
		return nil // its eviction is on the way
	case u.size == 0 || size >= u.movedAt+unfinishedStride:
		l.remove(u)
		u.size, u.movedAt = 0, size
		u.prev, u.next = l.ring.prev, &l.ring
		u.prev.next, u.next.prev = u, u
	}
	l.total, u.size = l.total+size-u.size, size
	for l.total > l.limit && l.ring.next != l.ring.prev {
		evicted = append(evicted, l.ring.next.c)
		l.remove(l.ring.next)
	}
	return evicted
}

// remove needs mu.
func (l *ledger) remove(u *unfinished) {
	if u.next != nil {
		u.prev.next, u.next.prev = u.next, u.prev
		u.prev, u.next, l.total = nil, nil, l.total-u.size
	}
}

// An eviction is the task that closes a connection, unless its message has come meanwhile.
type eviction Conn

func (e *eviction) Poll(*core.Context) (core.Void, error) {
	if c := (*Conn)(e); c.in != nil && c.in.unfinished.evicted() {
		_ = c.refuse(&CloseError{Code: TryAgainLater, Reason: "too many unfinished messages, and this one was the slowest"}) // reads give it
	}
	return core.Void{}, nil
}
