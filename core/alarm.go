package core

import (
	"math"
	"time"
)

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
