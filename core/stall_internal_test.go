package core

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// A suspended process shows as a check that comes late, in the middle of a poll.
func TestSuspendedProcessIsNotAStall(t *testing.T) {
	for _, checksBefore := range []int{0, 1} {
		w := &stallWatch{limit: defaultStallLimit, alarm: newTimerAlarm(func() {})}
		at := now()
		w.checkIn(at, w.limit/2)
		w.clock.Store(int64(w.due - 1))
		w.current.Store(new(Task))
		for range checksBefore {
			w.stuck(w.due)
		}
		stuck, _ := w.stuck(at.add(time.Hour))
		assert.Nil(t, stuck)

		w.current.Store(new(Task))
		w.stuck(w.due)
		assert.Zero(t, w.stalls)
		w.stop()
	}
}
