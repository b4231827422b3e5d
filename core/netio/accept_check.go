//go:build unix

package netio

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// checkAccept gives the EAGAIN or EMFILE that accept would, and leaves the backlog
// alone. It is for macOS, where an accept that finds no free descriptor closes the
// connection. Another thread can still take the last one in between.
func checkAccept(listener int) error {
	if !sysReadable(listener) {
		return syscall.EAGAIN
	}
	spare, err := unix.FcntlInt(uintptr(listener), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return err
	}
	return syscall.Close(spare)
}
