package sock

import (
	"errors"
	"slices"
	"syscall"

	"golang.org/x/sys/windows"
)

// retryable gives the errors that mean "call again" their Unix names.
func retryable(err error) error {
	switch err {
	case windows.WSAEWOULDBLOCK:
		return syscall.EAGAIN
	case windows.WSAEINTR:
		return syscall.EINTR
	}
	return err
}

// datagramError renames ICMP's "port unreachable", which Winsock calls a reset.
func datagramError(err error) error {
	if err == windows.WSAECONNRESET {
		return windows.WSAECONNREFUSED
	}
	return retryable(err)
}

// Portable makes a bare error of Winsock's match its Unix name too, so that
// errors.Is(err, syscall.ECONNRESET) means the same on every system. The text stays.
func Portable(err error) error {
	if errno, ok := err.(syscall.Errno); ok {
		return portableError{errno}
	}
	return err
}

type portableError struct{ syscall.Errno }

func (e portableError) Unwrap() error        { return e.Errno }
func (e portableError) Is(target error) bool { return slices.Contains(unixNames(e.Errno), target) }

func unixNames(errno syscall.Errno) []error {
	switch errno {
	case windows.WSAECONNRESET, windows.ERROR_NETNAME_DELETED:
		return []error{syscall.ECONNRESET}
	case windows.WSAECONNABORTED: // also what a write gets once the peer has closed
		return []error{syscall.ECONNABORTED, syscall.EPIPE}
	case windows.WSAESHUTDOWN:
		return []error{syscall.EPIPE}
	case windows.WSAECONNREFUSED, windows.ERROR_CONNECTION_REFUSED:
		return []error{syscall.ECONNREFUSED}
	case windows.WSAETIMEDOUT:
		return []error{syscall.ETIMEDOUT}
	case windows.WSAENOTCONN:
		return []error{syscall.ENOTCONN}
	case windows.WSAEADDRINUSE:
		return []error{syscall.EADDRINUSE}
	case windows.WSAEADDRNOTAVAIL:
		return []error{syscall.EADDRNOTAVAIL}
	case windows.WSAENETUNREACH:
		return []error{syscall.ENETUNREACH}
	case windows.WSAEHOSTUNREACH:
		return []error{syscall.EHOSTUNREACH}
	case windows.WSAEMSGSIZE:
		return []error{syscall.EMSGSIZE}
	case windows.WSAEMFILE:
		return []error{syscall.EMFILE}
	case windows.WSAEINVAL:
		return []error{syscall.EINVAL}
	case windows.WSAENOTSOCK:
		return []error{syscall.ENOTSOCK, syscall.EBADF}
	case windows.WSAEAFNOSUPPORT, windows.WSAEOPNOTSUPP:
		return []error{errors.ErrUnsupported}
	}
	return nil
}
