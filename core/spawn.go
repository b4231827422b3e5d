package core

import "reflect"

// A Spawner is where a task starts: an [*Executor], from any goroutine, or the
// [*Context] of a running task, which is cheaper.
type Spawner interface {
	spawn(t *Task)
}

// Spawn makes a task of f and queues it. The task runs whether or not the
// handle is kept; an error that no handle gives out is logged, unless it is a
// cancellation. On a closed executor, f is cancelled and the handle gives
// [ErrClosed].
func Spawn[T any, F Future[T]](on Spawner, f F) (h *JoinHandle[T]) {
	if t := reflect.TypeFor[T](); t.Size() == 0 || t.Kind() <= reflect.Complex128 {
		c := &inlineCell[T, F]{cell: cell[T, F]{future: f}}
		h, c.task.body, c.handle.task = &c.handle, c, &c.task
	} else {
		c := &splitCell[T, F]{cell: cell[T, F]{future: f}}
		h = &JoinHandle[T]{task: &c.task}
		c.task.body, c.handle = c, h
	}
	on.spawn(h.task)
	return h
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
	task   *Task
}

// Poll returns the task's result: its future's, a [*PanicError], or an error
// that matches [ErrCanceled].
func (h *JoinHandle[T]) Poll(cx *Context) (T, error) { return h.result.Poll(cx) }

// Wait blocks until the task has ended. It is for goroutines: a task gets
// [ErrInsideTask].
func (h *JoinHandle[T]) Wait() (zero T, err error) {
	if err := CheckBlocking("JoinHandle.Wait", "the handle"); err != nil {
		return zero, err
	}
	h.task.state.Or(joined)
	return h.result.block()
}

// TryWait returns the task's result and true if it has ended. It never blocks.
func (h *JoinHandle[T]) TryWait() (v T, done bool, err error) { return h.result.TryWait() }

// Abort has the task cancelled in place of its next poll, unless it ends first.
// It is safe from any goroutine and does not wait.
func (h *JoinHandle[T]) Abort() { h.task.abort() }

// A cell holds a task and its future in one allocation.
type cell[T any, F Future[T]] struct {
	future F
	task   Task
}

// A stale waker keeps its task's cell alive. So only a result that holds no other
// memory, a number or nothing, is stored in the cell.
type (
	inlineCell[T any, F Future[T]] struct {
		cell[T, F]
		handle JoinHandle[T]
	}
	splitCell[T any, F Future[T]] struct {
		cell[T, F]
		handle *JoinHandle[T] // nil once the task has ended
	}
)

func (c *inlineCell[T, F]) poll(cx *Context) {
	if v, err := c.future.Poll(cx); err != ErrPending {
		c.finish(cx, &c.handle, v, c.task.outcome(err))
	} else {
		cx.ex.addLive(&c.task)
	}
}

func (c *splitCell[T, F]) poll(cx *Context) {
	if v, err := c.future.Poll(cx); err != ErrPending {
		c.finish(cx, c.handle, v, c.task.outcome(err))
		c.handle = nil
	} else {
		cx.ex.addLive(&c.task)
	}
}

func (c *inlineCell[T, F]) fail(cx *Context, err error) {
	var zero T
	c.finish(cx, &c.handle, zero, outcomeOf(err))
}

func (c *splitCell[T, F]) fail(cx *Context, err error) {
	var zero T
	c.finish(cx, c.handle, zero, outcomeOf(err))
	c.handle = nil
}

func (t *Task) outcome(err error) *outcome {
	if err == nil {
		return &success
	}
	return t.ex.trackError(t, err)
}

func (c *cell[T, F]) cancel() { Cancel(c.future) }

func (c *cell[T, F]) name() string { return TaskName(c.future) }

func (c *cell[T, F]) describe(d *Description) { Describe(d, c.future) }

func (c *cell[T, F]) finish(cx *Context, h *JoinHandle[T], v T, o *outcome) {
	if c.task.end() {
		// Handles and stale wakers outlive the task; they must not keep its future.
		var zero F
		c.future = zero
	}
	if cx != nil {
		cx.ex.taskEnded(&c.task, o.err)
	}
	if s := &h.result; s.set(v, o) {
		s.wake(cx)
	}
}
