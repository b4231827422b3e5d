package memconn

import "github.com/rouse-rt/rouse/core"

// offerRoom wakes the first writer that can go on after a read. That one may leave
// room, or have given up, so a task sees to any others.
func (p *pipe) offerRoom(cx *core.Context) {
	if !p.offering && p.wakeWriter(cx) && p.writersWait() {
		p.offering = true
		core.Spawn(cx, &roomOffer{p, 1})
	}
}

func (p *pipe) wakeWriter(cx *core.Context) bool {
	held := p.data.Len()
	return held <= window && p.flushers.WakeOne(cx) ||
		held < window && p.windowWaiters.WakeOne(cx) ||
		held < p.capacity() && p.queueWaiters.WakeOne(cx)
}

func (p *pipe) writersWait() bool {
	var none core.WakerSet
	return p.flushers != none || p.windowWaiters != none || p.queueWaiters != none
}

// A roomOffer wakes twice as many writers each time that it finds room left, as a
// socket's sender does. So each is polled a constant number of times.
type roomOffer struct {
	p     *pipe
	batch int
}

func (o *roomOffer) Poll(cx *core.Context) (core.Void, error) {
	o.p.mu.Lock()
	defer o.p.mu.Unlock()
	for range o.batch {
		if !o.p.wakeWriter(cx) {
			o.p.offering = false
			return core.Void{}, nil
		}
	}
	o.batch *= 2
	cx.Wake(cx.Waker())
	return core.Void{}, core.ErrPending
}

// Cancel must not strand the writers of another executor.
func (o *roomOffer) Cancel() {
	o.p.mu.Lock()
	defer o.p.mu.Unlock()
	o.p.offering = false
	o.p.wakeAll()
}
