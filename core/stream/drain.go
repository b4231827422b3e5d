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
	heard := false
	if !s.eof {
		heard, s.eof = discard(cx, s.conn)
	}
	if err == nil && (heard || !d.flushed) {
		d.flushed = true
		d.quiet.Reset(lingerTimeout)
	}
	switch expired := rang(cx, &d.limit); {
	case err == core.ErrPending && !expired:
		return core.Void{}, core.ErrPending
	case err == nil && d.linger && !s.eof && !expired && !d.peerIsDone(cx):
		return core.Void{}, core.ErrPending
	}
	d.Cancel()
	return core.Void{}, nil
}

func (d *drain) peerIsDone(cx *core.Context) bool {
	for rang(cx, &d.quiet) {
		if delivery(bottom(d.s)) != underWay {
			return true
		}
		d.quiet.Reset(lingerTimeout)
	}
	return false
}

func (d *drain) Cancel() {
	d.limit.Cancel()
	d.quiet.Cancel()
	s := d.s
	defer s.release()
	if s.writeErr() == nil && !holdsOutput(s) {
		_ = closeConn(s.conn, false) // Close has returned already
		return
	}
	_ = s.fail(net.ErrClosed)
	abort(s.conn)
}
