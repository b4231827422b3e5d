//go:build linux

// Package rawio holds the system calls of the floor and the load generator.
// They bypass Go's scheduler, which has nothing else to run in those programs.
package rawio

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// Watch adds fd to the epoll set, edge-triggered and in both directions. Its
// events carry id in their Fd field.
func Watch(epoll, fd, id int) error {
	const all = unix.EPOLLIN | unix.EPOLLOUT | unix.EPOLLRDHUP | unix.EPOLLET
	return unix.EpollCtl(epoll, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: all, Fd: int32(id)})
}

// Wait is epoll_wait. It returns the events that it filled.
func Wait(epoll int, events []unix.EpollEvent, millis int) ([]unix.EpollEvent, error) {
	n, err := result(unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(epoll),
		uintptr(unsafe.Pointer(&events[0])), uintptr(len(events)), uintptr(millis), 0, 0))
	return events[:n], err
}

// Recv reads from a connected socket into p, which is not empty.
func Recv(fd int, p []byte) (int, error) {
	return result(unix.RawSyscall6(unix.SYS_RECVFROM, uintptr(fd),
		uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), 0, 0, 0))
}

// Send writes to a connected socket and returns what did not fit.
func Send(fd int, p []byte) (rest []byte, err error) {
	n, err := result(unix.RawSyscall6(unix.SYS_SENDTO, uintptr(fd),
		uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), unix.MSG_NOSIGNAL, 0, 0))
	if err == unix.EAGAIN {
		err = nil
	}
	return p[n:], err
}

// Accept returns a non-blocking connection, without asking for its address.
func Accept(fd int) (int, error) {
	return result(unix.RawSyscall6(unix.SYS_ACCEPT4, uintptr(fd), 0, 0, unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0, 0))
}

// Close closes fd. Linux frees the descriptor even when it reports an error.
func Close(fd int) {
	_, _, _ = unix.RawSyscall(unix.SYS_CLOSE, uintptr(fd), 0, 0)
}

func result(n, _ uintptr, errno unix.Errno) (int, error) {
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}
