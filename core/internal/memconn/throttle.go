package memconn

import "time"

// Forever is a pause that does not end.
const Forever time.Duration = -1

// A Throttle decides when and in what pieces the reads or the writes of an End
// move bytes. It is asked only when bytes can move, so its answers do not depend on
// how often a task is polled. It is called with the pair locked.
type Throttle interface {
	// Pause returns how long the next piece waits. It is called at most once for
	// each. A write that may not wait does not.
	Pause() time.Duration
	// Take returns the size of that piece, from 1 to n, or else an error that
	// matches syscall.ECONNRESET, which resets both ends.
	Take(n int) (int, error)
}

// isPaused starts the pause before s's next piece, if that is due, and reports
// whether it goes on.
func (p *pipe) isPaused(s *side) bool {
	if s.throttle == nil || s.askedPause || s.paused {
		return s.paused
	}
	pause := s.throttle.Pause()
	s.askedPause, s.paused = true, pause != 0
	if pause > 0 {
		p.after(pause, func() {
			s.paused = false
			s.resumed.Wake(nil)
		})
	}
	return s.paused
}
