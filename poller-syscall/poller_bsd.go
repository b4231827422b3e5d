//go:build darwin || dragonfly || freebsd || netbsd || openbsd

package syscallpoller

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/pollerkit"
	"github.com/rouse-rt/rouse/poller-syscall/internal/kevent"
)

// New returns a poller on kqueue.
func New() (core.Poller, error) {
	set, err := NewSet()
	if err != nil {
		return nil, err
	}
	bell, err := pollerkit.NewBell()
	if err != nil {
		return nil, errors.Join(err, set.Close())
	}
	p := &poller{Set: set, bell: bell}
	// The bell has no token, so it ends a kevent call without being reported.
	if err := set.apply(kevent.Change{Fd: bell.Fd()}); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// poller blocks in kevent. It cannot park in Go's own poller, which asks for a
// write filter that a kqueue's descriptor does not have.
type poller struct {
	*Set
	bell     *pollerkit.Bell // not EVFILT_USER, which OpenBSD and older NetBSD lack
	notified atomic.Bool
}

func (p *poller) Wait(events []core.Event, timeout time.Duration) (int, error) {
	if timeout == 0 {
		return p.Poll(events)
	}
	for start := time.Now(); ; {
		// Clear comes first: a Notify after it is seen below or rings afresh.
		if err := p.bell.Clear(); err != nil {
			return 0, err
		}
		left := kevent.Timeout(timeout, time.Since(start))
		if p.notified.Swap(false) {
			left = 0
		}
		if n, err := p.wait(events, left); n > 0 || err != nil || left == 0 {
			return n, err
		}
	}
}

func (p *poller) Notify() error {
	p.notified.Store(true)
	return p.bell.Ring()
}

func (p *poller) Close() error { return errors.Join(p.Set.Close(), p.bell.Close()) }
