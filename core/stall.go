package core

import (
	"sync"
	"sync/atomic"
	"time"
)

const (
	stallPeriod = 100 * time.Millisecond
	// The first check may come a whole period into a poll, and each a little late.
	// This many more still catch a poll of one second.
	stallChecks = 8
)

// A stallWatch logs a task that keeps its executor for about a second. Each check
// takes current, and each poll puts it back; a poll is stuck while checks find
// nothing. The checks stop when they find the executor asleep.
type stallWatch struct {
	current atomic.Pointer[Task]
	resting Task        // only its address is used: current, while no task is to blame
	armed   atomic.Bool // a check is coming

	mu      sync.Mutex
	alarm   alarm // nil while the executor is not running
	suspect *Task
	missed  int // checks since the suspect's poll began
}

func (w *stallWatch) pause() { w.current.Store(&w.resting) }

func (w *stallWatch) resume(ex *Executor) {
	w.current.Store(nil)
	if !w.armed.Load() {
		w.arm(ex)
	}
}

func (w *stallWatch) arm(ex *Executor) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.armed.Store(true)
	if w.alarm == nil {
		newAlarm := newKernelAlarm
		if _, parks := ex.reactor.poller.(*parker); parks {
			newAlarm = newTimerAlarm // it may be in testing/synctest
		}
		w.alarm = newAlarm(func() { w.check(ex) })
	}
	w.alarm.set(stallPeriod)
}

func (w *stallWatch) check(ex *Executor) {
	if t := w.stuck(); t != nil && t.pin() {
		ex.Logger().Warn("rouse: a task is blocking its executor; move blocking or long work to future.Blocking",
			"task", t.body.name())
	}
}

// stuck returns the task that has just reached the limit, if any.
func (w *stallWatch) stuck() *Task {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.alarm == nil {
		return nil
	}
	// Cleared before current is read: either resume sees this, or we see resume.
	w.armed.Store(false)
	t := w.current.Load()
	if t == &w.resting {
		w.suspect = nil
		return nil
	}
	w.armed.Store(true)
	w.alarm.set(stallPeriod)
	if t != nil {
		w.current.CompareAndSwap(t, nil)
		w.suspect, w.missed = t, 0
	} else if w.missed++; w.missed == stallChecks {
		return w.suspect
	}
	return nil
}

func (w *stallWatch) stop() {
	w.mu.Lock()
	last := w.alarm
	w.alarm, w.suspect = nil, nil
	w.armed.Store(false)
	w.current.Store(nil)
	w.mu.Unlock()
	last.close() // unlocked, as it may wait for a check
}
