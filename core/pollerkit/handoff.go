package pollerkit

import "time"

// handoffCheck is how often a paused loop is looked at. The second look ends the pause.
const handoffCheck = 2 * time.Millisecond

// A handoff is a loop's pause for the executor. The bridge's mutex guards it.
type handoff struct {
	resume  chan struct{} // holds a value when the paused loop may go on
	due     bool          // the executor has been woken, and waits for the only processor
	paused  bool
	overdue bool // a check has seen this pause
	timer   *time.Timer
	ticking bool // a check is coming
}

// Handoff lets an executor that Post has just woken run first. A loop that sleeps
// in a system call calls it after a batch of events, holding no lock.
//
// Such a loop keeps its processor while it sleeps, until Go's monitor takes it
// back. If that is the only processor, the executor would wait as long. So with
// GOMAXPROCS 1 Handoff pauses until the executor has run out of events, or for
// about 4 ms at most. Otherwise it returns at once.
func (b *Bridge) Handoff() {
	b.mu.Lock()
	h := &b.handoff
	if !h.due {
		b.mu.Unlock()
		return
	}
	h.due, h.paused, h.overdue = false, true, false
	if !h.ticking { // the timer runs across pauses, which is cheaper than one for each
		b.checkLater()
	}
	b.mu.Unlock()
	<-h.resume
}

func (h *handoff) end() {
	if h.paused {
		h.paused = false
		h.resume <- struct{}{}
	}
}

func (b *Bridge) checkLater() {
	h := &b.handoff
	h.ticking = true
	if h.timer == nil {
		h.timer = time.AfterFunc(handoffCheck, b.checkHandoff)
	} else {
		h.timer.Reset(handoffCheck)
	}
}

func (b *Bridge) checkHandoff() {
	b.mu.Lock()
	defer b.mu.Unlock()
	h := &b.handoff
	h.ticking = false
	if h.overdue {
		h.end()
	} else if h.paused {
		h.overdue = true
		b.checkLater()
	}
}
