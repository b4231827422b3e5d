package stream

import "github.com/rouse-rt/rouse/core"

// Work in a buffer is far cheaper than a system call, so it takes the task's
// budget in fractions, and a pipeline of a thousand requests fits one poll.
const (
	bytesPerSpend = 4 << 10
	ticksPerSpend = 32
)

// charge takes n bytes from the budget, as far as that goes.
func charge(cx *core.Context, n int) {
	for n /= bytesPerSpend; n > 0 && !cx.Exhausted(); n-- {
		cx.Spend()
	}
}

// tick charges for one operation on n bytes.
func (s *Stream) tick(cx *core.Context, n int) {
	ticks := int(s.ticks) + 1 + n/(bytesPerSpend/ticksPerSpend)
	s.ticks = uint8(ticks % ticksPerSpend)
	charge(cx, ticks/ticksPerSpend*bytesPerSpend)
}

// yields reports whether the budget is spent, and then has the task woken.
func yields(cx *core.Context) bool { return cx.Exhausted() && !cx.Spend() }
