//go:build unix

package netio

import (
	"path/filepath"

	"golang.org/x/sys/unix"
)

// reopenDevice opens the character device that has the given number, among the
// paths that match pattern, with the access mode of fd.
func reopenDevice(fd int, pattern string, device uint64) (int, bool) {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	if err != nil {
		return -1, false
	}
	paths, _ := filepath.Glob(pattern) // a bad pattern matches nothing
	for _, path := range paths {
		if isDevice(path, device) {
			own, err := unix.Open(path, flags&unix.O_ACCMODE|unix.O_NONBLOCK|unix.O_CLOEXEC|unix.O_NOCTTY, 0)
			return own, err == nil
		}
	}
	return -1, false
}

func isDevice(path string, device uint64) bool {
	var stat unix.Stat_t
	return unix.Stat(path, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFCHR &&
		uint64(stat.Rdev) == device //nolint:unconvert // its type varies by system
}
