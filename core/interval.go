package core

import (
	"errors"
	"time"
)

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
