//go:build unix

package netio

import "syscall"

// Err returns the error that Accept would give if the listener is closed or has
// been shut down, and otherwise nil.
func (l *Listener) Err() error {
	return l.localError("accept", l.use(func(fd int) error {
		// macOS does not answer, and cannot shut a listener down either.
		if on, err := syscall.GetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_ACCEPTCONN); err == nil && on == 0 {
			return syscall.EINVAL
		}
		return nil
	}))
}
