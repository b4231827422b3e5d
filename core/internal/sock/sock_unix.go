//go:build unix

package sock

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// The options that package syscall lacks on Windows.
const (
	OptionError     = syscall.SO_ERROR
	OptionType      = syscall.SO_TYPE
	OptionListening = syscall.SO_ACCEPTCONN
)

// A PollFd is one descriptor's entry in a call of [Poll].
type PollFd = unix.PollFd

// The events of a [PollFd].
const (
	POLLIN   = unix.POLLIN
	POLLOUT  = unix.POLLOUT
	POLLERR  = unix.POLLERR
	POLLHUP  = unix.POLLHUP
	POLLNVAL = unix.POLLNVAL
)

// NewPollFd returns an entry that asks for events.
func NewPollFd(fd int, events int16) PollFd { return PollFd{Fd: int32(fd), Events: events} }

// Poll is poll(2).
func Poll(fds []PollFd, milliseconds int) (int, error) { return unix.Poll(fds, milliseconds) }

// Portable returns err.
func Portable(err error) error { return err }

// Socket is socket(2).
func Socket(family, kind int) (int, error) { return syscall.Socket(family, kind, 0) }

// Dup returns a duplicate that no child process inherits.
func Dup(fd int) (int, error) { return unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0) }

// Close is close(2).
func Close(fd int) error { return syscall.Close(fd) }

// SetNonblock makes fd non-blocking.
func SetNonblock(fd int) error { return syscall.SetNonblock(fd, true) }

// Bind is bind(2).
func Bind(fd int, sa syscall.Sockaddr) error { return syscall.Bind(fd, sa) }

// Listen is listen(2).
func Listen(fd, backlog int) error { return syscall.Listen(fd, backlog) }

// Connect is connect(2).
func Connect(fd int, sa syscall.Sockaddr) error { return syscall.Connect(fd, sa) }

// Getsockname is getsockname(2).
func Getsockname(fd int) (syscall.Sockaddr, error) { return syscall.Getsockname(fd) }

// Getpeername is getpeername(2).
func Getpeername(fd int) (syscall.Sockaddr, error) { return syscall.Getpeername(fd) }

// Shutdown is shutdown(2).
func Shutdown(fd, how int) error { return syscall.Shutdown(fd, how) }

// GetsockoptInt is getsockopt(2).
func GetsockoptInt(fd, level, option int) (int, error) {
	return syscall.GetsockoptInt(fd, level, option)
}

// SetsockoptInt is setsockopt(2).
func SetsockoptInt(fd, level, option, value int) error {
	return syscall.SetsockoptInt(fd, level, option, value)
}

// ResetOnClose makes Close reset the connection.
func ResetOnClose(fd int) error {
	return syscall.SetsockoptLinger(fd, syscall.SOL_SOCKET, syscall.SO_LINGER, &syscall.Linger{Onoff: 1})
}

// Read is read(2).
func Read(fd int, p []byte) (int, error) { return syscall.Read(fd, p) }

// Peek is Read, but leaves the bytes to be read. It never waits.
func Peek(fd int, p []byte) (int, error) {
	n, _, err := syscall.Recvfrom(fd, p, syscall.MSG_PEEK|syscall.MSG_DONTWAIT)
	return n, err
}

// Write is write(2).
func Write(fd int, p []byte) (int, error) { return syscall.Write(fd, p) }

// WriteUrgent sends TCP's urgent data.
func WriteUrgent(fd int, p []byte) error { return unix.Sendto(fd, p, unix.MSG_OOB, nil) }

// RecvFrom receives a datagram, and says whether it was longer than p. It never waits.
func RecvFrom(fd int, p []byte) (n int, from syscall.Sockaddr, truncated bool, err error) {
	n, _, flags, from, err := syscall.Recvmsg(fd, p, nil, syscall.MSG_DONTWAIT)
	return n, from, flags&syscall.MSG_TRUNC != 0, err
}

// SendTo sends a datagram, to the socket's peer if to is nil. It never waits.
func SendTo(fd int, p []byte, to syscall.Sockaddr) error {
	return syscall.Sendmsg(fd, p, nil, to, syscall.MSG_DONTWAIT)
}
