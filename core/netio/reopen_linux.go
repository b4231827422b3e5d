package netio

import (
	"strconv"

	"golang.org/x/sys/unix"
)

// reopen opens a pipe or terminal again, which gives it an O_NONBLOCK of its own.
// That needs /proc, and permission to open the file.
func reopen(fd int, stat *unix.Stat_t) (int, bool) {
	pipe := stat.Mode&unix.S_IFMT == unix.S_IFIFO
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	if err != nil || !pipe && !isOwnTerminal(fd, stat) {
		return -1, false
	}
	flags &= unix.O_ACCMODE | unix.O_DIRECT | unix.O_PATH
	own, err := unix.Open("/proc/self/fd/"+strconv.Itoa(fd), flags|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1, false
	}
	// A named pipe does not report a hang-up that came before it was opened.
	if pipe && pollNow(fd, 0)&unix.POLLHUP != 0 {
		_ = unix.Close(own)
		return -1, false
	}
	return own, true
}

// isOwnTerminal reports whether fd is a terminal that was opened by its own name.
// Opening /dev/ptmx or /dev/tty again may give a different one.
func isOwnTerminal(fd int, stat *unix.Stat_t) bool {
	if stat.Mode&unix.S_IFMT != unix.S_IFCHR {
		return false
	}
	device, err := unix.IoctlGetUint32(fd, unix.TIOCGDEV)
	return err == nil && device == uint32(stat.Rdev)
}
