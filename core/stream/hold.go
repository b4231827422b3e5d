package stream

import "github.com/rouse-rt/rouse/core/internal/lease"

// hold keeps the socket open while s has output for it, so that a deferred Close
// of the socket, which is what habit writes, cannot lose a reply.
func (s *Stream) hold() {
	for below := range layers(s.conn) {
		below.holdsAbove++
	}
	lease.Hold(bottom(s.conn))
}

func (s *Stream) release() {
	for below := range layers(s.conn) {
		below.holdsAbove--
	}
	lease.Release(bottom(s.conn))
}

// heedClose closes s if its socket's Close is waiting. That is up to the topmost
// layer with output, which closes the others when it is done.
func (s *Stream) heedClose() {
	if s.holdsAbove == 0 && lease.CloseAsked(bottom(s.conn)) {
		_ = s.Close() // nobody is left to tell
	}
}
