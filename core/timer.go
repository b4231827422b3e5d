package core

import (
	"errors"
	"math"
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
	if t.next == nil && when < t.when {
		t.waiters.Wake(nil) // their reminder would come too late
	}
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
		t.wake(cx.ex, cx.Waker())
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
	if t.next == nil && t.waiters.w != w {
		t.waiters.Wake(nil) // those that Cancel left
	}
	t.waiters.Add(w)
	if t.next != nil {
		return
	}
	t.ex = ex
	ex.wheel.insert(t)
	if len(ex.canceled) > 0 && w == Waker(ex.task) {
		ex.timerResumed(t)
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
	if ex == nil || ex.task == nil {
		waiters.Wake(nil)
	} else if waiters.w != nil && !isDone(waiters.w) {
		ex.timerCanceled(t, waiters)
	}
}

// An Interval ticks once a period, the first time one period after it is made.
// Ticks keep to that schedule without drift. After a stall one tick comes at
// once and the others that were missed are dropped.
type Interval struct {
	timer  Timer
	period time.Duration
}

// NewInterval returns an interval. If period is not positive, its ticks fail.
func NewInterval(period time.Duration) *Interval {
	return &Interval{Timer{when: now().add(period)}, period}
}

// Tick returns a future for the next tick. Cancelling it loses no tick.
func (iv *Interval) Tick() TickFuture { return TickFuture{iv} }

// TickFuture is the future of [Interval.Tick].
type TickFuture struct{ iv *Interval }

var errPeriod = errors.New("rouse: an interval's period must be positive")

// Poll returns the time for which the tick was scheduled.
func (f TickFuture) Poll(cx *Context) (time.Time, error) {
	timer, period := &f.iv.timer, f.iv.period
	if period <= 0 {
		return time.Time{}, errPeriod
	}
	if _, err := timer.Poll(cx); err != nil {
		return time.Time{}, err
	}
	t := now()
	late := time.Duration(t - timer.when)
	timer.set(t.add(period - late%period))
	return time.Now().Add(-late), nil
}

// Cancel ends the wait.
func (f TickFuture) Cancel() { f.iv.timer.Cancel() }

// An instant is a reading of the monotonic clock, in nanoseconds. Zero is long past.
type instant int64

// epochInstant leaves room for the clock of testing/synctest, which starts
// decades before epoch.
const epochInstant = 1 << 61

var epoch = time.Now()

func now() instant { return epochInstant + instant(time.Since(epoch)) }

// add saturates, and never returns zero.
func (t instant) add(d time.Duration) instant {
	if d > 0 && t > math.MaxInt64-instant(d) {
		return math.MaxInt64
	}
	return max(t+instant(d), 1)
}

func instantOf(t time.Time) instant {
	if t != t.Round(0) { // it has a monotonic reading
		return instant(epochInstant).add(t.Sub(epoch))
	}
	left := time.Until(t) // read first, so that the error is on the late side
	return now().add(left)
}
