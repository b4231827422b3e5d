//go:build unix && !linux

package netio

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// inheritsOptions says that an accepted socket has its listener's TCP options.
const inheritsOptions = false

// hasDontWait is false: macOS ignores MSG_DONTWAIT when it sends on a stream.
const hasDontWait = false

func sysRead(fd int, p []byte, _ bool) (int, error) { return syscall.Read(fd, p) }

// The Go runtime ignores the SIGPIPE that a write may raise.
func sysWrite(fd int, p []byte, _ bool) (int, error) { return syscall.Write(fd, p) }

func sysClose(fd int, _, _ bool) error { return syscall.Close(fd) }

// A window is the scratch space of one vectored write.
type window struct{ slices [maxSlices][]byte }

func (*window) write(fd int, slices [][]byte, socket bool) (int, error) {
	defer clear(slices)
	if !socket { // x/sys has no writev for all of these systems
		return syscall.Write(fd, slices[0])
	}
	return unix.SendmsgBuffers(fd, slices, nil, nil, 0)
}
