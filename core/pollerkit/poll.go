//go:build unix || windows

package pollerkit

import (
	"math"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/sock"
)

// NewPoll returns the reference poller, on poll(2), or on Windows WSAPoll. Each
// Wait takes time in proportion to the descriptors registered, so it suits tests
// and small programs.
func NewPoll() (core.Poller, error) {
	bell, err := NewBell()
	if err != nil {
		return nil, err
	}
	return &poll{bell: bell, watches: map[int]watch{}, refused: map[int]bool{}}, nil
}

// poll makes level-triggered poll(2) one-shot: a report disarms what it
// reports, so a descriptor that stays ready lets Wait block (rule 4).
type poll struct {
	bell *Bell

	mu       sync.Mutex
	watches  map[int]watch
	refused  map[int]bool // watches that gave POLLNVAL, as some devices do on macOS
	asleep   bool         // Wait has taken its copy of watches, and may be blocked
	notified bool

	// Only Wait touches these: the bell, then the armed descriptors.
	fds    []sock.PollFd
	tokens []core.Token
}

type watch struct {
	token core.Token
	armed core.Interest
}

func (p *poll) Register(fd int, t core.Token) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.watches[fd] = watch{token: t}
	return nil
}

func (p *poll) Arm(fd int, t core.Token, i core.Interest) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	w, ok := p.watches[fd]
	if !ok || w.token != t {
		return nil // another goroutine has just deregistered it
	}
	if p.refused[fd] { // it would be reported again at once, for ever
		return os.NewSyscallError("poll", syscall.EINVAL)
	}
	p.watches[fd] = watch{t, w.armed | i}
	return p.interrupt()
}

func (p *poll) Deregister(fd int) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.refused, fd)
	delete(p.watches, fd)
	return p.interrupt() // a blocked poll(2) would keep the socket open
}

func (p *poll) Notify() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.notified = true
	return p.interrupt()
}

// interrupt makes a Wait in progress look at the watches again (rule 9).
func (p *poll) interrupt() error {
	if !p.asleep {
		return nil
	}
	return p.bell.Ring()
}

func (p *poll) Close() error { return p.bell.Close() }

func (p *poll) Wait(events []core.Event, timeout time.Duration) (int, error) {
	start := time.Now()
	for left := timeout; ; {
		if p.prepare(timeout != 0) {
			left = 0
		}
		_, err := sock.Poll(p.fds, milliseconds(left))
		n := p.collect(events)
		if err != nil && err != syscall.EINTR {
			return n, os.NewSyscallError("poll", err)
		}
		if err := p.bell.Clear(); err != nil || n > 0 || left == 0 {
			return n, err
		}
		if timeout > 0 {
			left = max(timeout-time.Since(start), 0)
		}
	}
}

// prepare lists the armed descriptors. If the Wait may block, it takes a pending
// Notify and reports whether there was one.
func (p *poll) prepare(mayBlock bool) (notified bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fds = append(p.fds[:0], sock.NewPollFd(p.bell.Fd(), sock.POLLIN))
	p.tokens = append(p.tokens[:0], 0)
	// A map's order varies, so no descriptor is always last when events overflow.
	for fd, w := range p.watches {
		if w.armed != 0 {
			p.fds = append(p.fds, sock.NewPollFd(fd, pollEvents(w.armed)))
			p.tokens = append(p.tokens, w.token)
		}
	}
	if mayBlock {
		p.asleep = true
		notified, p.notified = p.notified, false
	}
	return notified
}

// collect reports and disarms what is ready. What does not fit stays armed (rule 7).
func (p *poll) collect(events []core.Event) (n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.asleep = false
	for i := 1; i < len(p.fds) && n < len(events); i++ {
		if p.fds[i].Revents == 0 {
			continue
		}
		fd, ready := int(p.fds[i].Fd), readiness(p.fds[i].Revents)
		if w, ok := p.watches[fd]; ok && w.token == p.tokens[i] { // rule 5
			p.watches[fd] = watch{w.token, w.armed &^ ready}
			events[n] = core.Event{Token: w.token, Ready: ready}
			n++
		}
		if w, ok := p.watches[fd]; ok && w.token == p.tokens[i] && p.fds[i].Revents&sock.POLLNVAL != 0 {
			p.refused[fd] = true
		}
	}
	return n
}

func pollEvents(i core.Interest) (events int16) {
	if i&core.Readable != 0 {
		events |= sock.POLLIN
	}
	if i&core.Writable != 0 {
		events |= sock.POLLOUT
	}
	return events
}

// readiness never adds Hangup: poll(2) reports the descriptor again after the
// next Arm (rule 3).
func readiness(revents int16) (i core.Interest) {
	const failed = sock.POLLERR | sock.POLLHUP | sock.POLLNVAL
	if revents&(sock.POLLIN|failed) != 0 {
		i |= core.Readable
	}
	if revents&(sock.POLLOUT|failed) != 0 {
		i |= core.Writable
	}
	return i
}

// milliseconds rounds up, so that Wait is never early (rule 6).
func milliseconds(d time.Duration) int {
	if d < 0 {
		return -1
	}
	d = min(d, math.MaxInt32*time.Millisecond)
	return int((d + time.Millisecond - 1) / time.Millisecond)
}
