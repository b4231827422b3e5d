//go:build darwin || dragonfly || freebsd || netbsd || openbsd

package syscallpoller

import (
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/poller-syscall/internal/kevent"
)

// A Set is the kernel's half of the poller: an edge-triggered epoll or kqueue
// instance. It is for pollers that leave the sleeping to another event loop.
// Register, Arm and Deregister are those of [core.Poller].
type Set struct {
	fd  int
	raw []unix.Kevent_t // only wait touches it

	// A kevent's user data is a pointer, which may be too narrow for a token.
	mu     sync.Mutex
	tokens map[int]core.Token
}

// NewSet returns an empty Set.
func NewSet() (*Set, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, err := unix.Kqueue()
	if err != nil {
		return nil, os.NewSyscallError("kqueue", err)
	}
	unix.CloseOnExec(fd)
	return &Set{fd: fd, tokens: map[int]core.Token{}}, nil
}

// Fd returns a descriptor that is readable while Poll has something to report.
func (s *Set) Fd() int { return s.fd }

// Register watches fd in both directions until Deregister.
func (s *Set) Register(fd int, t core.Token) error {
	s.mu.Lock() // so that the first event finds its token
	defer s.mu.Unlock()
	if err := kevent.Register(s.apply, fd); err != nil {
		return err
	}
	s.tokens[fd] = t
	return nil
}

// Arm does nothing, since every edge is reported.
func (s *Set) Arm(int, core.Token, core.Interest) error { return nil }

// Deregister stops watching fd.
func (s *Set) Deregister(fd int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.tokens, fd)
	return kevent.Deregister(s.apply, fd)
}

func (s *Set) apply(changes ...kevent.Change) error {
	raw := make([]unix.Kevent_t, len(changes))
	for i, c := range changes {
		filter, flags := unix.EVFILT_READ, unix.EV_ADD|unix.EV_CLEAR
		if c.Write {
			filter = unix.EVFILT_WRITE
		}
		if c.Delete {
			flags = unix.EV_DELETE
		}
		unix.SetKevent(&raw[i], c.Fd, filter, flags)
	}
	_, err := unix.Kevent(s.fd, raw, nil, nil)
	if err == unix.EINTR {
		return nil // kqueue(2): all the changes have been applied
	}
	return os.NewSyscallError("kevent", err)
}

// Poll fills events, which is not empty, without blocking, and returns how many
// it filled. One goroutine at a time calls it.
func (s *Set) Poll(events []core.Event) (int, error) { return s.wait(events, 0) }

// wait is one kevent call. It leaves out descriptors that have no token.
func (s *Set) wait(events []core.Event, timeout time.Duration) (n int, err error) {
	if len(s.raw) < len(events) {
		s.raw = make([]unix.Kevent_t, len(events))
	}
	var limit *unix.Timespec
	if timeout >= 0 {
		limit = new(unix.NsecToTimespec(int64(timeout)))
	}
	got, err := unix.Kevent(s.fd, nil, s.raw[:len(events)], limit)
	if err == unix.EINTR || err == unix.ETIMEDOUT { // Go's runtime has seen macOS return the latter
		return 0, nil
	}
	if err != nil {
		return 0, os.NewSyscallError("kevent", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, raw := range s.raw[:got] {
		if t, ok := s.tokens[int(raw.Ident)]; ok {
			e := kevent.Event{
				Write: raw.Filter == unix.EVFILT_WRITE,
				Ended: raw.Flags&(unix.EV_EOF|unix.EV_ERROR) != 0,
			}
			events[n] = core.Event{Token: t, Ready: e.Ready()}
			n++
		}
	}
	return n, nil
}

// Close releases the Set.
func (s *Set) Close() error { return os.NewSyscallError("close", unix.Close(s.fd)) }
