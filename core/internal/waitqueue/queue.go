package waitqueue

import "github.com/rouse-rt/rouse/core"

// A Queue is a line of waiters. The zero value is empty.
//
// Where a method takes permits, that is how many the owner has, those that are
// granted included.
type Queue struct {
	// Most queues only ever have one task that waits for one permit. That takes
	// just these two fields: it has its grant whenever the owner has a permit.
	task   *core.Task
	ticket Ticket

	table *table // for every other case; task is then nil
}

// Acquire reports whether c may take need permits, which the owner then
// subtracts. If not, c is in line, unless it never waits.
func (q *Queue) Acquire(g *Guard, c Caller, need, permits int) (ok bool, woken core.Waker) {
	if q.table == nil {
		task, _ := c.Waker.(*core.Task)
		simple := task != nil && need == 1
		switch {
		case permits >= need && (q.task == nil || simple && q.task == task):
			q.task = nil
			return true, nil
		case simple && (q.task == nil || q.task == task && q.ticket == c.Ticket):
			q.task, q.ticket = task, c.Ticket
			return false, nil
		case permits < need && c.Waker == nil:
			return false, nil
		}
	}
	return q.acquireInTable(g, c, need, permits)
}

func (q *Queue) acquireInTable(g *Guard, c Caller, need, permits int) (ok bool, woken core.Waker) {
	if q.table == nil {
		q.expand(g, permits)
	}
	q.table.permits = permits
	ok = q.table.acquire(c, need)
	return ok, q.settle()
}

// Update grants what can be granted. The owner calls it whenever its permits
// have changed other than by Acquire, with the new count and the change.
func (q *Queue) Update(permits, change int) core.Waker {
	if q.table != nil {
		return q.updateTable(permits)
	}
	if q.task != nil && permits > 0 && permits-change <= 0 {
		return q.task
	}
	return nil
}

func (q *Queue) updateTable(permits int) core.Waker {
	q.table.permits = permits
	return q.settle()
}

// Cancel lets the line go on as if the future with ticket t had never come.
func (q *Queue) Cancel(t Ticket) core.Waker {
	if q.table != nil {
		q.table.cancel(t)
		return q.settle()
	}
	if q.ticket == t {
		q.task = nil
	}
	return nil
}

// WakeAll empties the queue, for news that a waiter will find in its owner.
func (q *Queue) WakeAll() (woken core.Waker) {
	if q.table != nil {
		q.table.removeAll()
		return q.settle()
	}
	if q.task != nil {
		woken, q.task = q.task, nil
	}
	return woken
}

// NotifyAll wakes every waiter, for news that leaves no trace in the owner. It
// takes back their grants, and keeps the news for each until TakeNotified.
func (q *Queue) NotifyAll(g *Guard, permits int) core.Waker {
	if q.table == nil {
		if q.task == nil {
			return nil
		}
		q.expand(g, permits)
	}
	q.table.notifyAll()
	return q.settle()
}

// TakeNotified reports whether NotifyAll has left news for c, and removes it.
func (q *Queue) TakeNotified(c Caller) bool {
	if q.table == nil || !q.table.takeNotified(c) {
		return false
	}
	q.shrink()
	return true
}

// Granted returns how many of the permits are set aside for waiters.
func (q *Queue) Granted(permits int) int {
	switch {
	case q.table != nil:
		return q.table.reserved
	case q.task != nil && !q.task.Done():
		return min(permits, 1)
	}
	return 0
}

// Waiting reports whether anybody is in line without a grant.
func (q *Queue) Waiting(permits int) bool {
	if q.table != nil {
		return q.table.first(waiting) != nil
	}
	return q.task != nil && permits == 0 && !q.task.Done()
}

// expand gives q a table, and moves its one task there.
func (q *Queue) expand(g *Guard, permits int) {
	q.table = newTable(q, g, permits)
	if q.task == nil {
		return
	}
	p := q.table.add(key{q.task, 1}, q.ticket, q.task)
	if q.task = nil; permits > 0 {
		q.table.setState(p, granted) // Update has woken it
	}
}

// settle ends every change to the table, and returns whom to wake.
func (q *Queue) settle() (woken core.Waker) {
	t := q.table
	t.grant()
	if t.first(waiting) != nil {
		t.startExpiry()
	}
	woken, t.woken = t.woken, nil
	q.shrink()
	return woken
}

// shrink gives back the memory that the table no longer needs.
func (q *Queue) shrink() {
	t := q.table
	if t.compact(); len(t.byKey) == 0 && !t.timerSet {
		q.table = nil
		t.recycle()
	}
}
