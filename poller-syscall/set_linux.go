package syscallpoller

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/rouse-rt/rouse/core"
)

// A Set is the kernel's half of the poller: an edge-triggered epoll or kqueue
// instance. It is for pollers that leave the sleeping to another event loop.
// Register, Arm and Deregister are those of [core.Poller].
type Set struct {
	fd  int
	raw []unix.EpollEvent // only Poll touches it
}

// NewSet returns an empty Set.
func NewSet() (*Set, error) {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("epoll_create1", err)
	}
	return &Set{fd: fd}, nil
}

// Fd returns a descriptor that is readable while Poll has something to report.
func (s *Set) Fd() int { return s.fd }

// Register watches fd in both directions until Deregister.
func (s *Set) Register(fd int, t core.Token) error {
	const events = unix.EPOLLIN | unix.EPOLLOUT | unix.EPOLLRDHUP | unix.EPOLLPRI | unix.EPOLLET
	// Fd and Pad are the halves of the kernel's 64 bits of user data.
	e := unix.EpollEvent{Events: events, Fd: int32(t), Pad: int32(t >> 32)}
	return os.NewSyscallError("epoll_ctl", unix.EpollCtl(s.fd, unix.EPOLL_CTL_ADD, fd, &e))
}

// Arm does nothing, since every edge is reported.
func (s *Set) Arm(int, core.Token, core.Interest) error { return nil }

// Deregister stops watching fd.
func (s *Set) Deregister(fd int) error {
	return os.NewSyscallError("epoll_ctl", unix.EpollCtl(s.fd, unix.EPOLL_CTL_DEL, fd, nil))
}

// Poll fills events, which is not empty, without blocking, and returns how many
// it filled. One goroutine at a time calls it.
func (s *Set) Poll(events []core.Event) (int, error) {
	if len(s.raw) < len(events) {
		s.raw = make([]unix.EpollEvent, len(events))
	}
	// With no timeout the call neither blocks nor is interrupted, so Go's
	// scheduler need not hear of it.
	n, _, errno := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT,
		uintptr(s.fd), uintptr(unsafe.Pointer(&s.raw[0])), uintptr(len(events)), 0, 0, 0)
	if errno != 0 {
		return 0, os.NewSyscallError("epoll_pwait", errno)
	}
	for i, e := range s.raw[:n] {
		token := core.Token(uint32(e.Fd)) | core.Token(uint32(e.Pad))<<32
		events[i] = core.Event{Token: token, Ready: epollReadiness(e.Events)}
	}
	return int(n), nil
}

// Close releases the Set.
func (s *Set) Close() error { return os.NewSyscallError("close", unix.Close(s.fd)) }

func epollReadiness(events uint32) (i core.Interest) {
	const failed = unix.EPOLLERR | unix.EPOLLHUP
	if events&unix.EPOLLIN != 0 {
		i |= core.Readable
	}
	if events&(unix.EPOLLOUT|failed) != 0 {
		i |= core.Writable
	}
	if events&(unix.EPOLLRDHUP|unix.EPOLLPRI|failed) != 0 {
		i |= core.Readable | core.Hangup
	}
	return i
}
