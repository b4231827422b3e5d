package stream

import (
	"net"

	"github.com/rouse-rt/rouse/core"
)

// A drain is the task that finishes a Close.
type drain struct {
	s               *Stream
	limit, quiet    core.Timer
	linger, flushed bool
}

func (d *drain) Poll(cx *core.Context) (core.Void, error) {
	s := d.s
	err := s.pollFlush(cx)
	// Input is dropped all along, or a peer that writes before it reads is stuck.
	if heard := d.dropInput(cx); err == nil && (heard || !d.flushed) {
		d.flushed = true
		d.quiet.Reset(lingerTimeout)
	}
	switch expired := rang(cx, &d.limit); {
	case err == core.ErrPending && !expired:
		return core.Void{}, core.ErrPending
	case err != nil:
		abort(s.conn)
	case s.lingers(d.linger) && !expired && !d.peerIsDone(cx):
		return core.Void{}, core.ErrPending
	}
	d.Cancel()
	return core.Void{}, nil
}

// dropInput reports whether there was any.
func (d *drain) dropInput(cx *core.Context) (heard bool) {
	var scratch buffer
	scratch.reserve(largestRead)
	defer scratch.release()
	for !d.s.eof {
		n, err := d.s.conn.PollRead(cx, scratch.room())
		if err == core.ErrPending {
			return heard || cx.Exhausted()
		}
		charge(cx, n)
		heard, d.s.eof = true, n == 0
	}
	return heard
}

func (d *drain) peerIsDone(cx *core.Context) bool {
	for rang(cx, &d.quiet) {
		if delivery(d.s.conn) != underWay {
			return true
		}
		d.quiet.Reset(lingerTimeout)
	}
	return false
}

func (d *drain) Cancel() {
	d.limit.Cancel()
	d.quiet.Cancel()
	if d.s.unsent() > 0 {
		_ = d.s.fail(net.ErrClosed)
	}
	_ = closeConn(d.s.conn, d.linger) // Close has returned already
}
