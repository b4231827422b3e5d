package tasksync

import (
	"sync"

	"github.com/rouse-rt/rouse/core"
)

// A queue hands out permits, first come first served. What a permit stands for
// is up to its owner, whose lock guards it: a value, room for one, a lock.
//
// A waiter joins the line, leaves the line when it is granted its permits, and
// stays in the index until it collects them or is cancelled. A grant moves
// nothing but a count, which is why it can always be passed on.
type queue struct {
	permits int     // not granted to anybody
	first   *waiter // the line, which is a ring
	index   index
	spare   *waiter // saves a lone waiter the trip to the pool
}

// A waiter is the state of a future that has had to wait.
type waiter struct {
	ticket     ticket
	need       int
	wakers     core.WakerSet
	prev, next *waiter // nil once granted
	chain      *waiter // the index's
	several    bool    // more than one task has polled it
}

var waiters = sync.Pool{New: func() any { return new(waiter) }}

func (w *waiter) granted() bool { return w.next == nil }

// acquire reports whether c now has its permits. If not, c is in line, unless
// it has no waker.
func (q *queue) acquire(c caller, need int) bool {
	w := q.index.find(c.ticket)
	switch {
	case w == nil && q.first == nil && q.permits >= need:
		q.permits -= need
		return true
	case w != nil && w.granted():
		q.forget(w)
		return true
	case c.waker == nil:
	case w == nil:
		q.join(c, need)
	default:
		before := w.wakers
		w.wakers.Add(c.waker)
		w.several = w.several || w.wakers != before
	}
	return false
}

// release adds n permits, and grants what can be granted.
func (q *queue) release(n int, woken *wakeups) {
	q.permits += n
	for w := q.first; w != nil && w.need <= q.permits; w = q.first {
		q.permits -= w.need
		q.unlink(w)
		woken.add(w.wakers.Take())
	}
}

// dismiss grants everybody in line nothing, for news that concerns them all.
// The owner looks for that news before it calls acquire.
func (q *queue) dismiss(woken *wakeups) {
	for w := q.first; w != nil; w = q.first {
		w.need = 0
		q.unlink(w)
		woken.add(w.wakers.Take())
	}
}

// leave forgets t, if it waits, and returns the permits that it was granted.
func (q *queue) leave(t ticket, woken *wakeups) (granted int) {
	w := q.index.find(t)
	if w == nil {
		return 0
	}
	if w.granted() {
		granted = w.need
	} else {
		q.unlink(w)
		// A future that moved looks like one that two tasks wait for. If it is the
		// latter, the other task must get back in line.
		if wakers := w.wakers.Take(); w.several {
			woken.add(wakers)
		}
	}
	q.forget(w)
	return granted
}

// cancel lets the line go on as if t had never come.
func (q *queue) cancel(t ticket, woken *wakeups) { q.release(q.leave(t, woken), woken) }

func (q *queue) join(c caller, need int) {
	w := q.spare
	if q.spare = nil; w == nil {
		w = waiters.Get().(*waiter)
	}
	w.ticket, w.need, w.several = c.ticket, need, false
	w.wakers.Add(c.waker)
	q.index.add(w)
	if first := q.first; first == nil {
		q.first, w.prev, w.next = w, w, w
	} else {
		w.prev, w.next = first.prev, first
		w.prev.next, first.prev = w, w
	}
}

func (q *queue) unlink(w *waiter) {
	if w.next == w {
		q.first = nil
	} else {
		w.prev.next, w.next.prev = w.next, w.prev
		if q.first == w {
			q.first = w.next
		}
	}
	w.prev, w.next = nil, nil
}

func (q *queue) forget(w *waiter) {
	q.index.remove(w)
	if q.spare == nil {
		q.spare = w
	} else {
		waiters.Put(w)
	}
}
