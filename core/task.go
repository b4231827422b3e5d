package core

import "sync/atomic"

// A Task is a future that has been spawned. It is its future's [Waker].
type Task struct {
	ex    *Executor
	body  taskBody
	next  *Task // owned by whoever set the queued bit, then by the queue
	state atomic.Uint32
	slot  uint32 // 1 + index in ex.live, or 0 before it is there; executor only
}

// taskBody is the part of a task that knows its future's type.
type taskBody interface {
	poll(cx *Context)
	cancel()
	fail(err error)
	name() string
}

// The bits of Task.state. A task starts as queued.
const (
	// queued is set by a wake and cleared by the executor before a poll. So a
	// task is in the ready queue at most once, and a wake during a poll is kept.
	queued uint32 = 1 << iota
	// aborted makes the executor cancel the task in place of its next poll.
	aborted
	// done is set by the executor, once. Wakes then do nothing.
	done
	// pinned keeps the future in place for the stall watch to read its name.
	pinned
)

// Wake queues the task to be polled, unless it is queued already or done.
func (t *Task) Wake() {
	if t.claim(0) {
		t.ex.submit(t)
	}
}

// Done reports whether the task has ended.
func (t *Task) Done() bool { return t.state.Load()&done != 0 }

// wakeLocal is Wake on the task's own executor.
func (t *Task) wakeLocal() {
	if t.claim(0) {
		t.ex.ready.push(t)
	}
}

func (t *Task) abort() {
	if t.claim(aborted) {
		t.ex.submit(t)
	}
}

// claim sets queued and extra, and reports whether the caller must queue t.
func (t *Task) claim(extra uint32) bool { return t.state.Or(queued|extra)&(queued|done) == 0 }

// dequeue clears queued and returns the other bits.
func (t *Task) dequeue() uint32 { return t.state.Add(^(queued - 1)) }

// end sets done, and reports whether the future may be let go.
func (t *Task) end() bool { return t.state.Add(done)&pinned == 0 }

// pin reports whether the future is still there, and keeps it there if so.
func (t *Task) pin() bool { return t.state.Or(pinned)&done == 0 }
