package stream

import "golang.org/x/sys/unix"

func unacknowledged(fd int) (int, error) {
	n, err := unix.IoctlGetUint32(fd, unix.SIOCOUTQ)
	return int(n), err
}
