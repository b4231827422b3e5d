//go:build unix

package micro

import (
	"runtime"
	"testing"
	"time"

	"github.com/rouse-rt/rouse/core"
)

// timeout is the i'th of a scatter of durations from one to two hours.
func timeout(i int) time.Duration {
	return time.Hour + time.Duration(uint64(i)*7919%3_600_000)*time.Millisecond
}

func setTimers(m *meter, cx *core.Context, timers []*core.Timer) {
	for i := range timers {
		timers[i] = core.Sleep(timeout(i))
		if _, err := timers[i].Poll(cx); err != core.ErrPending {
			m.Fatal("a new timer gave", err)
		}
	}
}

func cancelTimers(timers []*core.Timer) {
	for _, t := range timers {
		t.Cancel()
	}
}

// AfterFunc makes the cheapest time.Timer that is really pending.
func setGoTimers(timers []*time.Timer) {
	for i := range timers {
		timers[i] = time.AfterFunc(timeout(i), func() {})
	}
}

func stopGoTimers(timers []*time.Timer) {
	for _, t := range timers {
		t.Stop()
	}
}

// A timer is set, and cancelled later. That is the same in every style.
func BenchmarkTimerSet(b *testing.B) {
	run(b, "rouse", func(m *meter) {
		timers := make([]*core.Timer, m.tasks)
		inTask(m.B, func(co *core.Co) {
			m.batches(func() {
				setTimers(m, co.Context(), timers)
				cancelTimers(timers)
			})
		})
	})
	run(b, "time.Timer", func(m *meter) {
		timers := make([]*time.Timer, m.tasks)
		m.batches(func() {
			setGoTimers(timers)
			stopGoTimers(timers)
			runtime.Gosched() // the scheduler removes stopped timers
		})
	})
}

func BenchmarkTimerReset(b *testing.B) {
	run(b, "rouse", func(m *meter) {
		timers := make([]*core.Timer, m.tasks)
		inTask(m.B, func(co *core.Co) {
			setTimers(m, co.Context(), timers)
			defer cancelTimers(timers)
			m.batches(func() {
				for i, t := range timers {
					t.Reset(timeout(m.ops + i))
				}
			})
		})
	})
	run(b, "time.Timer", func(m *meter) {
		timers := make([]*time.Timer, m.tasks)
		setGoTimers(timers)
		defer stopGoTimers(timers)
		m.batches(func() {
			for i, t := range timers {
				t.Reset(timeout(m.ops + i))
			}
		})
	})
}

// Each task sleeps a millisecond, again and again. Read cpu-ns/op, since ns/op
// includes the sleep.
func BenchmarkTimerFire(b *testing.B) {
	compare(b, func(m *meter, s style) {
		repeatInTasks(m,
			func(on core.Spawner, t *tally) *handle { return s.sleeper(on, t, time.Millisecond) },
			func(co *core.Co) error { return core.Do(co, core.Sleep(time.Millisecond)) })
	}, func(m *meter) { repeatInGoroutines(m, func() { time.Sleep(time.Millisecond) }) })
}
