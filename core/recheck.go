package core

import "slices"

// Timer.Cancel cannot tell whether another future waits with the same waker. So
// the waker is woken for a recheck, in which such a future waits again.
//
// A task that cancels a timer in every poll would then never wait. So a timer that
// is cancelled during a recheck wakes nobody yet: the task gets a reminder, a timer
// of the executor's that stands in for the cancelled ones until its next poll. The
// cancelled timer itself always leaves the wheel, since its owner may overwrite it.

// A canceledTimer had the current task as its only waker.
type canceledTimer struct {
	timer *Timer // only compared: it may have moved to another executor
	when  instant
}

// maxCanceled keeps the search of Executor.canceled short.
const maxCanceled = 8

// timerCanceled sees to the waiters of t, which the current task has stopped.
func (ex *Executor) timerCanceled(t *Timer, waiters WakerSet) {
	if ex.rechecking {
		t.waiters = waiters // for a Reset to an earlier time
	}
	// Waiting for the end of the poll saves a select loop the recheck: its next
	// round waits again first.
	if waiters.w != Waker(ex.task) || len(ex.canceled) == maxCanceled {
		ex.recheck(waiters.w, t.when)
	} else if ex.canceled = append(ex.canceled, canceledTimer{t, t.when}); len(ex.canceled) == 1 {
		ex.cx.Defer((*canceledTimers)(ex))
	}
}

// timerResumed notes that the current task waits for t, and so needs no recheck.
func (ex *Executor) timerResumed(t *Timer) {
	ex.canceled = slices.DeleteFunc(ex.canceled, func(c canceledTimer) bool { return c.timer == t })
}

// canceledTimers is an Executor as deferred work.
type canceledTimers Executor

func (*canceledTimers) RunDeferred(cx *Context) {
	ex := cx.ex
	if ex.task.state.Load()&(unqueued|done) == unqueued { // or it needs no wake
		for _, c := range ex.canceled {
			ex.recheck(ex.task, c.when)
		}
	}
	clear(ex.canceled)
	ex.canceled = ex.canceled[:0]
}

// recheck wakes w: now, or during a recheck by the given time.
func (ex *Executor) recheck(w Waker, by instant) {
	if !ex.rechecking {
		ex.task.state.Or(rechecks)
		ex.cx.Wake(w)
		return
	}
	reminder := ex.reminders[ex.task]
	if reminder == nil {
		if ex.reminders == nil {
			ex.reminders = map[*Task]*Timer{}
		}
		reminder = &Timer{when: by}
		ex.reminders[ex.task] = reminder
		ex.task.state.Or(reminded)
	}
	reminder.set(min(reminder.when, by))
	if list, ok := w.(*wakerList); ok {
		for _, w := range list.order {
			reminder.wake(ex, w)
		}
	} else {
		reminder.wake(ex, w)
	}
}

// resetRecheck ends t's reminder, as a poll of t begins or t ends.
func (ex *Executor) resetRecheck(t *Task) {
	if t.state.And(^(rechecks|reminded))&reminded == 0 {
		return
	}
	reminder := ex.reminders[t]
	if delete(ex.reminders, t); len(ex.reminders) == 0 {
		ex.reminders = nil // a map never shrinks
	}
	waiters := reminder.waiters.Take()
	reminder.Stop()
	if waiters.w != Waker(t) {
		waiters.Wake(&ex.cx)
	}
}
