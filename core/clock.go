package core

import (
	"math"
	"time"
)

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
