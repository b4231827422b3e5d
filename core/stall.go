package core

import (
	"maps"
	"math"
	"sync"
	"sync/atomic"
	"time"
)

const (
	defaultStallLimit = 100 * time.Millisecond
	// stallQuiet is how long a task's name stays out of the log after a report.
	stallQuiet = 10 * time.Second
)

// WithStallLimit sets how long one poll may last before it is logged, with its
// stack: 100 ms by default, and at least 1 ms. A task's name is logged at most once
// in ten seconds; [Stats.Stalls] counts them all.
func WithStallLimit(d time.Duration) Option {
	return func(ex *Executor) { ex.stall.limit = max(d, time.Millisecond) }
}

// A stallWatch finds a poll that lasts too long. Each check takes current, and
// each poll puts it back; a poll is stuck while checks find nothing. The checks
// stop when they find the executor asleep.
type stallWatch struct {
	limit   time.Duration
	current atomic.Pointer[Task]
	resting Task         // only its address is used: current, while no task is to blame
	clock   atomic.Int64 // the loop's last reading of the clock
	armed   atomic.Bool  // a check is coming

	mu      sync.Mutex
	alarm   alarm   // nil while the executor is not running
	due     instant // when it should ring
	suspect *Task
	lasted  time.Duration // how long the suspect's poll has
	stalls  int64
	logged  map[string]instant // by task name
}

func (w *stallWatch) pause() { w.current.Store(&w.resting) }

func (w *stallWatch) resume(ex *Executor) {
	w.clock.Store(int64(ex.pacer.clock))
	w.current.Store(nil)
	if !w.armed.Load() {
		w.arm(ex)
	}
}

func (w *stallWatch) arm(ex *Executor) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.alarm == nil {
		newAlarm := newKernelAlarm
		if _, parks := ex.reactor.poller.(*parker); parks {
			newAlarm = newTimerAlarm // it may be in testing/synctest
		}
		w.alarm = newAlarm(func() { w.check(ex) })
	}
	w.checkIn(ex.pacer.clock, w.limit/2)
}

func (w *stallWatch) checkIn(from instant, d time.Duration) {
	w.armed.Store(true)
	w.due = from.add(d)
	w.alarm.set(d)
}

func (w *stallWatch) check(ex *Executor) {
	t, lasted := w.stuck(now())
	if t == nil || !t.pin() {
		return
	}
	if name := t.body.name(); w.mayLog(name) {
		ex.Logger().Warn("rouse: a task is blocking its executor; move blocking or long work to future.Blocking",
			"task", name, "for", lasted.Round(time.Millisecond), "stack", ex.blockedStack())
	}
}

// stuck returns the task whose poll has just reached the limit, if any.
func (w *stallWatch) stuck(at instant) (stuck *Task, lasted time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.alarm == nil {
		return nil, 0
	}
	// Cleared before current is read: either resume sees this, or we see resume.
	w.armed.Store(false)
	// Time is counted only up to when this check was due. If it is late, the whole
	// process was suspended, and that is no task's fault.
	switch t := w.current.Load(); {
	case t == &w.resting:
		w.suspect, w.lasted = nil, 0
		return nil, 0
	case t != nil:
		w.current.CompareAndSwap(t, nil)
		w.suspect, w.lasted = t, w.alarm.unstarved(min(max(time.Duration(w.due-instant(w.clock.Load())), 0), w.limit/2))
	case w.suspect != nil:
		before := w.lasted
		if w.lasted += w.alarm.unstarved(w.interval()); before < w.limit && w.lasted >= w.limit {
			w.stalls++
			stuck = w.suspect
		}
	}
	w.checkIn(at, w.interval())
	return stuck, w.lasted
}

// interval returns the time between the last check and the next, which is half
// the limit unless the suspect reaches the limit sooner.
func (w *stallWatch) interval() time.Duration {
	if left := w.limit - w.lasted; left > 0 {
		return min(left, w.limit/2)
	}
	return w.limit / 2
}

func (w *stallWatch) mayLog(name string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	t := now()
	maps.DeleteFunc(w.logged, func(_ string, at instant) bool { return t >= at.add(stallQuiet) })
	if _, recent := w.logged[name]; recent {
		return false
	}
	w.logged[name] = t
	return true
}

// stats returns the count of stalls, and how long the one under way has lasted.
func (w *stallWatch) stats() (stalls int64, blocked time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.lasted >= w.limit && w.current.Load() == nil {
		blocked = w.lasted
	}
	return w.stalls, blocked
}

func (w *stallWatch) stop() {
	w.mu.Lock()
	last := w.alarm
	w.alarm, w.suspect, w.lasted = nil, nil, 0
	w.armed.Store(false)
	w.current.Store(nil)
	w.mu.Unlock()
	last.close() // unlocked, as it may wait for a check
}

// An alarm calls a function on another goroutine, some time after each set.
type alarm interface {
	set(d time.Duration)
	// unstarved returns how much of d, which ends now and began no earlier than the
	// last set, the process was not waiting for a CPU.
	unstarved(d time.Duration) time.Duration
	close()
}

type timerAlarm struct{ *time.Timer }

func newTimerAlarm(ring func()) alarm { return timerAlarm{time.AfterFunc(math.MaxInt64, ring)} }

func (a timerAlarm) set(d time.Duration)                   { a.Reset(d) }
func (timerAlarm) unstarved(d time.Duration) time.Duration { return d }
func (a timerAlarm) close()                                { a.Stop() }
