package syscallpoller

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rouse-rt/rouse/core"
)

// New returns a poller on epoll.
func New() (core.Poller, error) {
	set, err := NewSet()
	if err != nil {
		return nil, err
	}
	// Package os adds only a non-blocking descriptor to Go's poller.
	if err := unix.SetNonblock(set.fd, true); err != nil {
		return nil, errors.Join(os.NewSyscallError("fcntl", err), set.Close())
	}
	p := &poller{Set: set, file: os.NewFile(uintptr(set.fd), "epoll")}
	p.try = p.pollOrPark
	if p.conn, err = p.file.SyscallConn(); err == nil {
		err = p.setDeadline(time.Time{}) // fails if Go's poller refused the descriptor
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("syscallpoller: cannot wait on epoll: %w", err), p.Close())
	}
	return p, nil
}

// poller never blocks in epoll_wait, which would keep a processor from other
// goroutines. It parks in Go's own poller until the set's descriptor is
// readable. The read deadline serves as the timeout, and Notify moves it into
// the past, which wakes the waiter with no system call.
type poller struct {
	*Set
	file  *os.File // owns the set's descriptor
	conn  syscall.RawConn
	try   func(uintptr) bool // pollOrPark, bound once so that Wait does not allocate
	state atomic.Uint32

	// Only Wait touches the rest.
	deadline time.Time // the last one that Wait gave file
	call     call
}

// call holds the arguments and results of the Wait in progress.
type call struct {
	events  []core.Event
	timeout time.Duration
	end     time.Time // zero until the Wait first parks, and if it has no limit
	n       int
	err     error
}

// The states of a poller. Wait leaves the deadline alone while it is parked, so
// it cannot overwrite the one from Notify.
const (
	awake uint32 = iota
	parked
	notified
)

// slack is how late a deadline may be and still be kept. Successive timeouts
// aim at the same timer, and differ only by when the clock was read.
const slack = 50 * time.Microsecond

func (p *poller) Wait(events []core.Event, timeout time.Duration) (int, error) {
	if timeout == 0 {
		return p.Poll(events)
	}
	p.call = call{events: events, timeout: timeout}
	for {
		err := p.conn.Read(p.try)
		woken := p.state.Swap(awake) == notified
		if err == nil {
			return p.call.n, p.call.err
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return 0, fmt.Errorf("syscallpoller: %w", err)
		}
		// The deadline may be this call's, an earlier one's or Notify's.
		if err := p.setDeadline(time.Time{}); err != nil || woken {
			return 0, err
		}
		if end := p.call.end; !end.IsZero() && time.Until(end) <= 0 {
			return 0, nil
		}
	}
}

// pollOrPark reports whether the Wait is over. It runs inside Read, which
// forgets earlier readiness on entry: a Poll before Read could miss an edge.
func (p *poller) pollOrPark(uintptr) bool {
	c := &p.call
	if c.n, c.err = p.Poll(c.events); c.n > 0 || c.err != nil {
		return true
	}
	if state := p.state.Load(); state != awake {
		return state == notified
	}
	if c.timeout > 0 && c.end.IsZero() {
		c.end = time.Now().Add(c.timeout)
	}
	// A deadline that is too soon stays: one needless wake costs less than
	// moving a timer at every Wait.
	if c.timeout > 0 && (p.deadline.IsZero() || p.deadline.Sub(c.end) > slack) {
		c.err = p.setDeadline(c.end)
	}
	return c.err != nil || !p.state.CompareAndSwap(awake, parked)
}

func (p *poller) setDeadline(t time.Time) error {
	p.deadline = t
	return p.file.SetReadDeadline(t)
}

func (p *poller) Notify() error {
	if p.state.Swap(notified) == parked {
		// It fails only after Close, when there is no Wait left to end.
		_ = p.file.SetReadDeadline(time.Unix(1, 0))
	}
	return nil
}

func (p *poller) Close() error { return p.file.Close() }
