package future

import "github.com/rouse-rt/rouse/core"

// A rotor takes a few children in turn, so that each has its time to go first.
type rotor struct{ first, n uint8 }

// poll calls try for one child after another, until it returns true.
func (r *rotor) poll(cx *core.Context, try func(i uint8) bool) bool {
	if mustYield(cx) {
		return false
	}
	for i := r.first; ; {
		decided := try(i)
		i = r.after(i)
		if decided {
			r.first = i
			charge(cx)
			return true
		}
		if mustYield(cx) {
			r.first = r.after(r.first)
			return false
		}
		if i == r.first {
			return false
		}
	}
}

func (r *rotor) after(i uint8) uint8 {
	if i+1 == r.n {
		return 0
	}
	return i + 1
}

// mustYield reports whether the budget is gone, and wakes the task if so.
func mustYield(cx *core.Context) bool { return cx.Exhausted() && !cx.Spend() }

// charge counts work that is done already. Without it, a loop over children
// that spend nothing would never let another task run.
func charge(cx *core.Context) {
	if !cx.Exhausted() {
		cx.Spend()
	}
}
