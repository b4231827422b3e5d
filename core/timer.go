package core

import (
	"slices"
	"time"
)

// A Timer is a future that finishes at a set time: never early, and on an
// executor that is not overloaded within about two milliseconds. The zero value
// has expired; after Reset a timer may be awaited again.
//
// A timer belongs to the executor that waits for it until it finishes or is
// cancelled, and in that time only tasks of that executor may use it. It must
// not be copied then.
type Timer struct {
	when       instant
	ex         *Executor // set from the first wait until the result or Cancel
	prev, next *Timer    // set while it is in ex.wheel
	waiters    WakerSet
	slot       uint16
	fired      bool // found due while its task was not looking
}

// Sleep returns a timer that expires d from now.
func Sleep(d time.Duration) *Timer { return &Timer{when: now().add(d)} }

// SleepUntil returns a timer that expires at t.
func SleepUntil(t time.Time) *Timer { return &Timer{when: instantOf(t)} }

// Reset makes the timer expire d from now. Tasks that wait for it go on waiting.
func (t *Timer) Reset(d time.Duration) { t.reset(now().add(d), d <= 0) }

// ResetAt makes the timer expire at when. Tasks that wait for it go on waiting.
func (t *Timer) ResetAt(when time.Time) {
	at := instantOf(when)
	t.reset(at, t.next != nil && at <= now())
}

func (t *Timer) reset(when instant, past bool) {
	if t.set(when); past && t.next != nil {
		t.ex.wheel.fire(t, nil)
	}
}

func (t *Timer) set(when instant) {
	if t.next != nil {
		t.ex.wheel.move(t, when)
	} else {
		t.when, t.fired = when, false
	}
}

// Poll finishes once the time has come. A timer that was waited for needs no
// budget, so a timeout fires even if its child has spent it all.
func (t *Timer) Poll(cx *Context) (Void, error) {
	switch {
	case t.ex != nil && t.ex != cx.ex:
		return Void{}, ErrWrongExecutor
	case t.fired:
	case t.next != nil || t.when > now():
		t.wake(cx.ex, cx.waker)
		return Void{}, ErrPending
	case !cx.Spend():
		t.fired = true
		return Void{}, ErrPending
	}
	t.ex, t.fired = nil, false
	return Void{}, nil
}

// wake has w woken when the timer expires.
func (t *Timer) wake(ex *Executor, w Waker) {
	t.waiters.Add(w)
	if t.next != nil {
		return
	}
	t.ex = ex
	ex.wheel.insert(t)
	if i := slices.Index(ex.canceled, t); i >= 0 && w == Waker(ex.task) {
		ex.canceled = slices.Delete(ex.canceled, i, i+1)
	}
}

// Stop takes the timer off its executor, and forgets who waits for it. It is for
// a future that has the timer to itself. The timer keeps its time, and may be
// awaited again.
func (t *Timer) Stop() {
	if t.next != nil {
		t.ex.wheel.remove(t)
	}
	t.ex, t.waiters = nil, WakerSet{}
}

// Cancel ends one wait for the timer; any others go on. After the last, it is as
// Stop.
func (t *Timer) Cancel() {
	waiters, all := t.waiters.cancel()
	if !all {
		return
	}
	ex := t.ex
	t.Stop()
	// Whoever still waits has to look again, and that may be another future of this
	// very task. A select loop saves that poll: its next round waits again first.
	if ex == nil || ex.task == nil || waiters.w != Waker(ex.task) || len(ex.canceled) == maxCanceled {
		waiters.Wake(nil)
	} else if ex.canceled = append(ex.canceled, t); len(ex.canceled) == 1 {
		ex.cx.Defer((*canceledTimers)(ex))
	}
}

// maxCanceled keeps the search of Executor.canceled short.
const maxCanceled = 8

// canceledTimers is an Executor as deferred work.
type canceledTimers Executor

func (ex *canceledTimers) RunDeferred(*Context) {
	if len(ex.canceled) > 0 {
		clear(ex.canceled)
		ex.canceled = ex.canceled[:0]
		ex.task.wakeLocal()
	}
}
