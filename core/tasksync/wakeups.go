package tasksync

import (
	"sync"

	"github.com/rouse-rt/rouse/core"
)

// wakeups collects wakers under a lock, to wake them outside it: a wake can be
// a system call, or a user's code.
type wakeups struct {
	first core.WakerSet
	rest  *[]core.WakerSet
}

var wakeupLists = sync.Pool{New: func() any { return new([]core.WakerSet) }}

func (u *wakeups) add(s core.WakerSet) {
	if u.first == (core.WakerSet{}) {
		u.first = s
		return
	}
	if u.rest == nil {
		u.rest = wakeupLists.Get().(*[]core.WakerSet)
	}
	*u.rest = append(*u.rest, s)
}

// wake wakes in the order of add. Outside a task cx is nil.
func (u *wakeups) wake(cx *core.Context) {
	u.first.Wake(cx)
	if u.rest == nil {
		return
	}
	rest := *u.rest
	for i := range rest {
		rest[i].Wake(cx)
	}
	// A list that is mostly unused dates from a crowd; reuse would keep it alive.
	if cap(rest) <= max(1024, 16*len(rest)) {
		*u.rest = rest[:0]
		wakeupLists.Put(u.rest)
	}
}
