package core

import (
	"container/list"
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"runtime/debug"
	"sync"
)

// A PanicError is the result of a task that panicked or called runtime.Goexit.
type PanicError struct {
	Value any    // what panic was given; nil for Goexit
	Stack []byte // where it happened
}

func (e *PanicError) Error() string {
	if e.Value == nil {
		return "rouse: task called runtime.Goexit"
	}
	return fmt.Sprintf("rouse: task panicked: %v", e.Value)
}

// Unwrap returns the panic's value if that is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	if Final(err) != err {
		return nil
	}
	return err
}

// A fault carries a task's panic from the loop that it ended to the next one.
type fault struct {
	err       *PanicError // the task's first
	canceling *Task       // whose Cancel has been called and has not returned

	// A panic loses its stack when it leaves a coroutine, so that is kept here
	// with the number of the poll that it happened in.
	origin     *PanicError
	originPoll int64
}

// describePanic is called by a deferred function, above the panicking frames.
func (ex *Executor) describePanic(value any) *PanicError {
	f := &ex.fault
	if f.origin == nil || f.originPoll != ex.counts.polls || !sameValue(f.origin.Value, value) {
		f.origin, f.originPoll = &PanicError{value, debug.Stack()}, ex.counts.polls
	}
	return f.origin
}

// sameValue is ==, except that it trusts the types where == would panic.
func sameValue(a, b any) bool {
	if a == nil || reflect.ValueOf(a).Comparable() {
		return a == b
	}
	return reflect.TypeOf(a) == reflect.TypeOf(b)
}

func (ex *Executor) recordFault(value any) {
	if ex.task == nil {
		panic(value) // a Poller or a Waker is broken, and no task can be blamed
	}
	err := ex.describePanic(value)
	ex.fault.origin = nil
	if ex.fault.err == nil {
		ex.fault.err = err
	}
	name := "one that had just ended"
	if !ex.task.Done() {
		name = ex.task.body.name()
	}
	ex.Logger().Error("rouse: task failed", "task", name, "error", err.Error(), "stack", string(err.Stack))
}

// settleFault ends the task that brought the last loop down, if any.
func (ex *Executor) settleFault() {
	t := ex.task
	if t == nil {
		return
	}
	if !t.Done() {
		ex.cancel(t, ex.fault.err)
	}
	ex.runDeferred()
	ex.task, ex.fault = nil, fault{}
}

// uncollected lists the errors of an executor's tasks that no handle has given
// out. Each is logged when its handle is garbage or the executor closes.
type uncollected struct {
	mu     sync.Mutex
	errors list.List // of *taskError
}

type taskError struct {
	ex      *Executor
	task    string
	err     error
	place   *list.Element // under mu; nil once collected or logged
	cleanup runtime.Cleanup
}

// trackError returns the outcome of t, whose future has returned err.
func (ex *Executor) trackError(t *Task, err error) *outcome {
	out := &outcome{err: final(err)}
	if t == ex.main || t.state.Load()&joined != 0 || errors.Is(err, context.Canceled) {
		return out
	}
	e := &taskError{ex: ex, task: t.body.name(), err: out.err}
	ex.uncollected.mu.Lock()
	e.place = ex.uncollected.errors.PushBack(e)
	ex.uncollected.mu.Unlock()
	out.tracked, e.cleanup = e, runtime.AddCleanup(out, (*taskError).log, e)
	return out
}

// remove reports whether e was still listed.
func (e *taskError) remove() bool {
	u := &e.ex.uncollected
	u.mu.Lock()
	defer u.mu.Unlock()
	if e.place == nil {
		return false
	}
	u.errors.Remove(e.place)
	e.place = nil
	return true
}

func (e *taskError) collect() {
	if e != nil && e.remove() {
		e.cleanup.Stop()
	}
}

func (e *taskError) log() {
	if e.remove() {
		e.ex.Logger().Warn("rouse: a task failed, and nobody took its error", "task", e.task, "error", e.err)
	}
}

func (u *uncollected) logAll() {
	for {
		u.mu.Lock()
		first := u.errors.Front()
		u.mu.Unlock()
		if first == nil {
			return
		}
		first.Value.(*taskError).log()
	}
}
