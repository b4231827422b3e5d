package core

import "sync/atomic"

// A Task is a future that has been spawned. It is its future's [Waker].
type Task struct {
	ex    *Executor
	body  taskBody
	next  *Task // owned by whoever claimed the task, then by the queue
	state atomic.Uint32
	slot  uint32 // 1 + index in ex.live, or 0 until it first waits; executor only
}

// taskBody is the part of a task that knows its future's type.
type taskBody interface {
	poll(cx *Context)
	cancel()
	fail(cx *Context, err error) // cx is nil if a closed executor refused the task
	name() string
	describe(d *Description)
}

// The bits of Task.state. A new task has none: it is queued.
const (
	// unqueued is set by the executor before a poll and cleared by a wake. So a
	// task is in the ready queue at most once, and a wake during a poll is kept.
	unqueued uint32 = 1 << iota
	// aborted makes the executor cancel the task in place of its next poll.
	aborted
	// done is set by the executor, once. Wakes then do nothing.
	done
	// pinned keeps the future in place for the stall watch to read its name.
	pinned
	// joined says that a goroutine waits for the result, and so will get an error.
	joined
	// rechecks says that the next poll follows a cancelled timer; see recheck.go.
	rechecks
	// reminded says that the task has an entry in Executor.reminders.
	reminded

	// onePoll is the unit of the upper half, which counts the polls that have begun.
	onePoll uint32 = 1 << 16
)

// Wake queues the task to be polled, unless it is queued already or done.
func (t *Task) Wake() {
	if t.claim() {
		t.ex.submit(t)
	}
}

// Done reports whether the task has ended.
func (t *Task) Done() bool { return t.state.Load()&done != 0 }

// Progress returns how many polls of the task have begun, a count that wraps
// around, and whether the task is idle: neither queued nor being polled. It is
// safe from any goroutine.
func (t *Task) Progress() (polls uint16, idle bool) {
	// The loop names its current task before it dequeues it, so look in the other order.
	state := t.state.Load()
	current := t.ex.stall.current.Load() // nil during a long poll, which may be t's
	return uint16(state / onePoll), state&unqueued != 0 && current != t && current != nil
}

// wakeLocal is Wake on the task's own executor.
func (t *Task) wakeLocal() {
	if t.claim() {
		t.ex.ready.push(t)
	}
}

func (t *Task) abort() {
	t.state.Or(aborted)
	t.Wake()
}

// claim reports whether the caller must queue t.
func (t *Task) claim() bool { return t.state.And(^unqueued)&(unqueued|done) == unqueued }

// dequeue returns the state in which t leaves the queue.
func (t *Task) dequeue() uint32 { return t.state.Add(unqueued + onePoll) }

// end sets done, and reports whether the future may be let go.
func (t *Task) end() bool { return t.state.Add(done)&pinned == 0 }

// pin reports whether the future is still there, and keeps it there if so.
func (t *Task) pin() bool { return t.state.Or(pinned)&done == 0 }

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
