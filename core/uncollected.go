package core

import (
	"container/list"
	"context"
	"errors"
	"runtime"
	"sync"
)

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
