package tasksync

import "github.com/rouse-rt/rouse/core"

// A queue hands out permits, first come first served. What a permit stands for
// is up to its owner, whose lock guards it: a value, room for one, a lock.
//
// A waiter is in line until it is granted its permits, and in the queue until it
// collects them or is cancelled. A grant moves nothing but a count, which is why
// it can always be passed on.
//
// A method that returns a waker, which may be nil, leaves it to the owner to
// wake it once, outside the lock: a wake can be a system call, or a user's code.
type queue struct {
	permits int    // not granted to anybody
	front   waiter // most queues never hold more; while in line it is first
	crowd   *crowd // the others, if any
}

// A waiter is the state of a future that has had to wait.
type waiter struct {
	ticket ticket // zero if there is none
	need   int
	waker  core.Waker // nil once granted
}

func (w *waiter) inLine() bool { return w.waker != nil }

func (q *queue) empty() bool { return q.front.ticket == 0 && q.crowd == nil }

// take, park and hand are the commonest cases of acquire and release, small
// enough to inline. Each does nothing where its case does not hold.

// take acquires permits that are free, or were granted to t in front.
func (q *queue) take(t ticket, need int) bool {
	if q.front.ticket == t && !q.front.inLine() {
		q.front.ticket = 0
		return true
	}
	if q.empty() && q.permits >= need {
		q.permits -= need
		return true
	}
	return false
}

// park puts c, for which take has failed, in an empty queue.
func (q *queue) park(c caller, need int) bool {
	if !q.empty() || c.waker == nil {
		return false
	}
	q.front.ticket, q.front.need, q.front.waker = c.ticket, need, c.waker
	return true
}

// hand releases one permit to a front that is in line, where all need just one.
func (q *queue) hand() (woken core.Waker) {
	woken, q.front.waker = q.front.waker, nil
	return woken
}

// acquire reports whether c now has its permits. If not, c is in line, unless
// it never waits.
func (q *queue) acquire(c caller, need int) bool {
	w := q.find(c.ticket)
	switch {
	case w != nil && w.inLine():
		w.waker = remember(w.waker, c.waker)
	case w != nil:
		q.remove(c.ticket)
		return true
	case q.permits >= need && q.first() == nil:
		q.permits -= need
		return true
	case c.waker == nil:
	case q.front.ticket == 0 && q.first() == nil:
		q.front.ticket, q.front.need, q.front.waker = c.ticket, need, c.waker
	default:
		q.crowd = q.crowd.add(waiter{c.ticket, need, c.waker})
	}
	return false
}

// release adds n permits, and grants what can be granted.
func (q *queue) release(n int) core.Waker {
	if q.permits += n; q.empty() {
		return nil
	}
	return q.grant()
}

func (q *queue) grant() (woken core.Waker) {
	for w := q.first(); w != nil && w.need <= q.permits; w = q.first() {
		q.permits -= w.need
		woken = both(woken, q.pop(w))
	}
	return woken
}

// dismiss grants everybody in line nothing, for news that concerns them all.
// The owner looks for that news before it calls acquire.
func (q *queue) dismiss() (woken core.Waker) {
	for w := q.first(); w != nil; w = q.first() {
		w.need = 0
		woken = both(woken, q.pop(w))
	}
	return woken
}

// cancel lets the line go on as if t had never come.
func (q *queue) cancel(t ticket) (woken core.Waker) {
	w := q.find(t)
	if w == nil {
		return nil
	}
	granted := w.need
	if w.inLine() {
		granted = 0
		if tasks, ok := w.waker.(*sharers); ok {
			woken = tasks // one has left; any other gets back in line
		}
	}
	q.remove(t)
	return both(woken, q.release(granted))
}

// remove drops t, if it is there, with whatever it was granted.
func (q *queue) remove(t ticket) {
	if q.front.ticket == t {
		q.front.ticket, q.front.waker = 0, nil
	} else if q.crowd != nil {
		q.crowd = q.crowd.remove(t)
	}
}

func (q *queue) find(t ticket) *waiter {
	if q.front.ticket == t {
		return &q.front
	}
	if q.crowd == nil {
		return nil
	}
	return q.crowd.find(t)
}

// first returns the first in line, or nil.
func (q *queue) first() *waiter {
	if q.front.inLine() {
		return &q.front
	}
	if q.crowd == nil || q.crowd.first == nil {
		return nil
	}
	return &q.crowd.first.waiter
}

// pop takes first out of the line.
func (q *queue) pop(first *waiter) (waker core.Waker) {
	if first != &q.front {
		q.crowd.unlink(q.crowd.first)
	}
	waker, first.waker = first.waker, nil
	return waker
}
