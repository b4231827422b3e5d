package core

import (
	"cmp"
	"flag"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

type firedWaker struct {
	timer *Timer
	into  *[]*Timer
}

func (w *firedWaker) Wake() { *w.into = append(*w.into, w.timer) }

func TestWheelAgreesWithASortedList(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		require.NoError(t, seed.Value.Set("1"))
	}
	rapid.Check(t, func(t *rapid.T) {
		const origin = epochInstant + 12345
		w, clock := &wheel{origin: origin}, instant(origin)
		ex := &Executor{}
		ex.cx.ex = ex
		var model, fired []*Timer
		dueAt := func(timer *Timer) uint64 { return (uint64(timer.when-origin) + uint64(tick) - 1) / uint64(tick) }
		span := func(maxBits int) instant {
			return instant(rapid.Int64Range(1, 1<<rapid.IntRange(0, maxBits).Draw(t, "bits")).Draw(t, "span"))
		}
		later := func() instant { return clock + min(span(62), math.MaxInt64-clock) }
		pick := func(t *rapid.T) int {
			if len(model) == 0 {
				t.Skip("no timer to act on")
			}
			return rapid.IntRange(0, len(model)-1).Draw(t, "timer")
		}
		t.Repeat(map[string]func(*rapid.T){
			"insert": func(*rapid.T) {
				timer := &Timer{when: later()}
				timer.waiters.Add(&firedWaker{timer, &fired})
				w.insert(timer)
				model = append(model, timer)
			},
			"remove": func(t *rapid.T) {
				i := pick(t)
				w.remove(model[i])
				model = slices.Delete(model, i, i+1)
			},
			"move": func(t *rapid.T) { w.move(model[pick(t)], later()) },
			"advance": func(t *rapid.T) {
				if sleep := w.untilNext(clock); sleep >= 0 && sleep < 1<<50 && rapid.Bool().Draw(t, "to the next slot") {
					clock += instant(sleep)
				} else {
					clock += span(50)
				}
				fired = nil
				w.advance(clock, &ex.cx)
				due := 0
				for due < len(model) && dueAt(model[due]) <= uint64((clock-origin)/tick) {
					due++
				}
				require.Len(t, fired, due)
				for i, timer := range fired {
					require.LessOrEqual(t, timer.when, clock, "early")
					require.Equal(t, dueAt(model[i]), dueAt(timer), "out of order")
					require.True(t, slices.Contains(model[:due], timer))
				}
				model = model[due:]
			},
			"": func(t *rapid.T) {
				slices.SortFunc(model, func(a, b *Timer) int { return cmp.Compare(a.when, b.when) })
				require.Equal(t, len(model), w.count)
				if sleep := w.untilNext(clock); len(model) == 0 {
					require.Negative(t, sleep)
				} else {
					require.Positive(t, sleep, "spins")
					require.LessOrEqual(t, uint64(clock-origin)+uint64(sleep), dueAt(model[0])*uint64(tick), "oversleeps")
				}
			},
		})
	})
}
