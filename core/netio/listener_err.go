package netio

import (
	"syscall"

	"github.com/rouse-rt/rouse/core/internal/sock"
)

// Err returns the error that Accept would give if the listener is closed or has
// been shut down, and otherwise nil.
func (l *Listener) Err() error {
	return l.localError("accept", l.use(func(fd int) error {
		// macOS does not answer, and cannot shut a listener down either.
		if on, err := sock.GetsockoptInt(fd, syscall.SOL_SOCKET, sock.OptionListening); err == nil && on == 0 {
			return syscall.EINVAL
		}
		return nil
	}))
}
