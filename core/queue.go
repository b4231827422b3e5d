package core

import "sync/atomic"

// A taskQueue is a first-in first-out list for the executor's goroutine.
type taskQueue struct {
	head, tail *Task
	len        int
}

func (q *taskQueue) empty() bool { return q.head == nil }

func (q *taskQueue) push(t *Task) {
	if q.head == nil {
		q.head = t
	} else {
		q.tail.next = t
	}
	q.tail = t
	q.len++
}

// An inbox takes tasks from any goroutine, without a lock.
type inbox struct {
	top  atomic.Pointer[Task] // newest first
	seal Task                 // only its address is used: top, once closed
}

func (in *inbox) empty() bool { return in.top.Load() == nil }

// push reports false if the inbox is closed.
func (in *inbox) push(t *Task) bool {
	for {
		top := in.top.Load()
		if top == &in.seal {
			return false
		}
		t.next = top
		if in.top.CompareAndSwap(top, t) {
			return true
		}
	}
}

// take empties the open inbox into a list, oldest first.
func (in *inbox) take() (head *Task) {
	for t := in.top.Swap(nil); t != nil; {
		next := t.next
		t.next = head
		head, t = t, next
	}
	return head
}

// close closes the inbox if it is empty.
func (in *inbox) close() bool { return in.top.CompareAndSwap(nil, &in.seal) }
