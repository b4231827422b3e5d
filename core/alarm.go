package core

import (
	"math"
	"time"
)

// An alarm calls a function on another goroutine, some time after each set.
type alarm interface {
	set(d time.Duration)
	close()
}

type timerAlarm struct{ *time.Timer }

func newTimerAlarm(ring func()) alarm { return timerAlarm{time.AfterFunc(math.MaxInt64, ring)} }

func (a timerAlarm) set(d time.Duration) { a.Reset(d) }
func (a timerAlarm) close()              { a.Stop() }
