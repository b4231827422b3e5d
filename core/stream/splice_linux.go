package stream

import (
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
)

// spliceKeep is how long an unused pipe is kept, within a factor of two. It
// takes two descriptors, and a share of the kernel's limit on pipe memory.
const spliceKeep = 250 * time.Millisecond

// A splice is a pump's way through the kernel, between two TCP connections.
type splice struct {
	pipe  *netio.Splicer
	used  bool // since the timer was set
	timer core.Timer
}

// newSplice returns nil if the bytes have to be copied.
func newSplice(dst, src Conn) *splice {
	to, ok1 := dst.(*netio.Conn)
	from, ok2 := src.(*netio.Conn)
	if !ok1 || !ok2 {
		return nil
	}
	pipe, err := netio.NewSplicer(to, from)
	if err != nil {
		return nil
	}
	return &splice{pipe: pipe, used: true}
}

func (s *splice) holds() bool { return s != nil && s.pipe.Len() > 0 }

func (s *splice) pollRead(cx *core.Context) (int, error) { return s.pipe.PollRead(cx) }

func (s *splice) pollWrite(cx *core.Context) (int, error) {
	s.used = true
	return s.pipe.PollWrite(cx)
}

// stale reports whether the pipe has gone unused; if not, cx is woken to ask again.
func (s *splice) stale(cx *core.Context) bool {
	for rang(cx, &s.timer) {
		if !s.used {
			return true
		}
		s.used = false
		s.timer.Reset(spliceKeep)
	}
	return false
}

func (s *splice) close() {
	s.timer.Cancel()
	_ = s.pipe.Close() // its own pipe, which cannot fail
}
