package future

import "github.com/rouse-rt/rouse/core"

// A roundRobin takes a few children in turn, so that each has its time to go first.
type roundRobin struct{ first, n uint8 }

// poll calls try for one child after another, until it returns true.
func (r *roundRobin) poll(cx *core.Context, try func(i uint8) bool) bool {
	if !cx.Proceed() {
		return false
	}
	for i := r.first; ; {
		decided := try(i)
		i = r.after(i)
		if decided {
			r.first = i
			cx.SpendBytes(childCost) // or a loop over children that spend nothing would never yield
			return true
		}
		if !cx.Proceed() {
			r.first = r.after(r.first)
			return false
		}
		if i == r.first {
			return false
		}
	}
}

func (r *roundRobin) after(i uint8) uint8 {
	if i+1 == r.n {
		return 0
	}
	return i + 1
}
