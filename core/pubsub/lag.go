package pubsub

import (
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/stream"
)

// The pause between two looks at a subscriber that holds publishers up doubles
// between these.
const minLook, maxLook = time.Millisecond, 64 * time.Millisecond

// A lag is the time that a subscriber spends above half its limit. Once that is at
// its limit, the lag is also the task that holds publishers up for it.
type lag[M Message] struct {
	worker *worker[M]
	s      *Subscriber[M]
	since  time.Time // moves on as the subscriber reads

	progress uint32 // of its output, at the last look
	end      uint32 // the progress at which it has all that was queued at the last pause

	paused map[*topic[M]]bool // nil unless the task runs
	task   *core.JoinHandle[core.Void]
	timer  core.Timer
	look   time.Duration
}

// admit reports whether a subscriber whose queue is at its high-water mark still
// gets messages.
func (w *worker[M]) admit(cx *core.Context, s *Subscriber[M], c stream.Conn, messages uint64) bool {
	u := c.Unsent()
	queued, limit := u.Queued, w.hub.options.Limit
	if queued < limit/2 {
		w.caughtUp(s)
		return true
	}
	l := w.lagging.Get(s)
	if l == nil {
		l = &lag[M]{worker: w, s: s, since: time.Now(), progress: u.Progress}
		w.lagging.Set(s, l)
	}
	switch l.credit(u); {
	case queued < limit:
	case l.patient():
		l.end = u.Progress + uint32(u.InKernel+u.Queued)
		l.pause(cx)
	case w.hub.options.Skip:
		w.count(&w.hub.skipped, messages)
		return false
	default:
		l.abort(c)
		return false
	}
	return true
}

// credit gives the subscriber its patience again for each half limit that it has read.
func (l *lag[M]) credit(u netio.Unsent) {
	o := l.worker.hub.options
	halves := 2 * float64(max(int32(u.Progress-l.progress), 0)) / float64(o.Limit)
	earned := min(halves*float64(o.Patience), float64(time.Since(l.since)))
	l.since, l.progress = l.since.Add(time.Duration(earned)), u.Progress
}

func (l *lag[M]) patient() bool { return time.Since(l.since) < l.worker.hub.options.Patience }

func (l *lag[M]) abort(c stream.Conn) {
	if c.Abort() == nil {
		l.worker.hub.aborted.Add(1)
	}
	l.worker.caughtUp(l.s)
}

// pause has the publishers of the subscriber's topics wait.
func (l *lag[M]) pause(cx *core.Context) {
	if l.paused == nil {
		l.paused, l.look = map[*topic[M]]bool{}, minLook
		l.timer.Reset(l.look)
		l.task = core.Spawn(cx, l)
	}
	h := l.worker.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, sub := range l.s.topics {
		if t := sub.group.topic; !l.paused[t] {
			l.paused[t] = true
			t.pauses++
		}
	}
}

func (l *lag[M]) Poll(cx *core.Context) (core.Void, error) {
	if _, err := l.timer.Poll(cx); err != nil {
		return core.Void{}, err
	}
	options, c := l.worker.hub.options, l.s.target.Output()
	var u netio.Unsent
	if c != nil {
		u = c.Unsent()
		l.credit(u)
	}
	switch queued := u.Queued; {
	case queued < options.Limit/2, int32(u.Progress-l.end) >= 0: // its own writes may keep the queue long
		l.worker.caughtUp(l.s)
	case l.patient():
		l.look = min(2*l.look, maxLook)
		l.timer.Reset(l.look)
		return l.Poll(cx)
	case queued >= options.Limit && !options.Skip:
		l.abort(c)
	}
	l.Cancel()
	return core.Void{}, nil
}

// Cancel lets the publishers go on.
func (l *lag[M]) Cancel() {
	l.timer.Stop()
	h := l.worker.hub
	h.mu.Lock()
	for t := range l.paused {
		t.pauses--
	}
	h.mu.Unlock()
	l.paused, l.task = nil, nil
	h.resumed.NotifyAll()
}

// caughtUp ends the lag of s, if it has one.
func (w *worker[M]) caughtUp(s *Subscriber[M]) {
	if w.lagging.Len() == 0 {
		return
	}
	if l := w.lagging.Get(s); l != nil {
		if w.lagging.Delete(s); l.task != nil {
			l.task.Abort()
		}
	}
}
