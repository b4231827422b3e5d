package netio

import (
	"os"

	"golang.org/x/sys/unix"
)

// reopen opens the terminal that /dev/tty stands for, since kqueue and poll(2)
// refuse that alias. It fails for anything else: /dev/fd gives only a duplicate.
func reopen(fd int, stat *unix.Stat_t) (int, bool) {
	if stat.Mode&unix.S_IFMT != unix.S_IFCHR || !isDevice("/dev/tty", uint64(stat.Rdev)) {
		return -1, false
	}
	self, err := unix.SysctlKinfoProc("kern.proc.pid", os.Getpid())
	if err != nil {
		return -1, false
	}
	return reopenDevice(fd, "/dev/tty?*", uint64(self.Eproc.Tdev))
}
