package core

// A Spawner is where a task starts: an [*Executor], from any goroutine, or the
// [*Context] of a running task, which is cheaper.
type Spawner interface {
	spawn(t *Task)
}

// Spawn makes a task of f and queues it. The task runs whether or not the
// handle is kept. On a closed executor, f is cancelled and the handle gives
// [ErrClosed].
func Spawn[T any, F Future[T]](on Spawner, f F) *JoinHandle[T] {
	c := &cell[T, F]{future: f}
	c.task.body = c
	on.spawn(&c.task)
	return &c.JoinHandle
}

func (cx *Context) spawn(t *Task) {
	ex := cx.ex
	t.ex = ex
	ex.ready.push(t)
	ex.counts.spawned++
}

func (ex *Executor) spawn(t *Task) {
	t.ex = ex
	ex.published.submitted.Add(1)
	if !ex.submit(t) {
		ex.published.submitted.Add(-1)
		defer t.body.fail(nil, ErrClosed)
		t.body.cancel()
	}
}

// A JoinHandle is a future for a task's result. Any number of tasks, on any
// executor, may await it. Cancelling such a wait leaves the task running.
type JoinHandle[T any] struct {
	result Shared[T]
	task   Task
}

// Poll returns the task's result: its future's, a [*PanicError], or an error
// that matches [ErrCanceled].
func (h *JoinHandle[T]) Poll(cx *Context) (T, error) { return h.result.Poll(cx) }

// Wait blocks until the task has ended. It is for goroutines, not for tasks.
func (h *JoinHandle[T]) Wait() (T, error) { return h.result.Wait() }

// Abort has the task cancelled in place of its next poll, unless it ends first.
// It is safe from any goroutine and does not wait.
func (h *JoinHandle[T]) Abort() { h.task.abort() }

// A cell holds a task, its result and its future in one allocation.
type cell[T any, F Future[T]] struct {
	future F
	JoinHandle[T]
}

func (c *cell[T, F]) poll(cx *Context) {
	if v, err := c.future.Poll(cx); err != ErrPending {
		c.finish(cx, v, err)
	} else if c.task.slot == 0 {
		cx.ex.admit(&c.task)
	}
}

func (c *cell[T, F]) cancel() { Cancel(c.future) }

func (c *cell[T, F]) name() string { return TaskName(c.future) }

func (c *cell[T, F]) fail(cx *Context, err error) {
	var zero T
	c.finish(cx, zero, err)
}

func (c *cell[T, F]) finish(cx *Context, v T, err error) {
	if c.task.end() {
		// Handles and stale wakers outlive the task; they must not keep its future.
		var zero F
		c.future = zero
	}
	if cx != nil {
		cx.ex.retire(&c.task, err)
	}
	if s := &c.result; s.set(v, err) {
		s.wake(cx)
	}
}
