package waitqueue

import "time"

// A grant that somebody else wants expires after one to two ticks, but never before
// its task has been polled. That poll may have run out of budget first, so the
// waiter keeps its turn, and has twice as long for its next grant.
const (
	tick        = 50 * time.Millisecond
	maxExpiries = 20 // that lengthen the time
)

// startExpiry starts to count down the grants, if there are any.
func (t *table) startExpiry() {
	if !t.timerSet && t.first(granted) != nil {
		t.timerSet = true
		// Never reused: a timer belongs to the synctest bubble that made it.
		time.AfterFunc(tick, t.expire)
	}
}

func (t *table) expire() {
	guard := t.guard // settle may recycle t
	guard.Lock()
	for p := t.first(granted); p != nil; {
		next := p.next
		if p.ended() {
			t.leave(p)
		} else if p.ticksLeft > 0 {
			p.ticksLeft--
		} else if p.ignoresGrant() {
			p.expiries = min(p.expiries+1, maxExpiries)
			t.setState(p, expired)
		}
		p = next
	}
	t.timerSet = false
	t.startExpiry()
	guard.UnlockAndWake(t.queue.settle())
}
