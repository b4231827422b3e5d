//go:build unix

package pollerkit

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// bellEnds returns a pipe.
func bellEnds() (r, w int, err error) {
	// macOS has no pipe2, so hold off forks until the flag is set.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	var ends [2]int
	if err := unix.Pipe(ends[:]); err != nil {
		return -1, -1, os.NewSyscallError("pipe", err)
	}
	unix.CloseOnExec(ends[0])
	unix.CloseOnExec(ends[1])
	return ends[0], ends[1], nil
}
