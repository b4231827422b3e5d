//go:build darwin || dragonfly || freebsd || linux

package gnetpoller

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	gneterrors "github.com/panjf2000/gnet/v2/pkg/errors"
	"github.com/panjf2000/gnet/v2/pkg/netpoll"
	"github.com/panjf2000/gnet/v2/pkg/queue"
	"golang.org/x/sys/unix"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/pollerkit"
)

// New returns a poller on a gnet event loop of its own.
func New() (core.Poller, error) {
	loop, err := netpoll.OpenPoller()
	if err != nil {
		return nil, fmt.Errorf("gnetpoller: %w", err)
	}
	p := &poller{loop: loop, bridge: pollerkit.NewBridge(), done: make(chan struct{})}
	p.close = sync.OnceValue(p.shutdown)
	go func() {
		defer close(p.done)
		p.err = fmt.Errorf("gnetpoller: the event loop has ended: %w", p.polling())
		p.bridge.Fail(p.err)
	}()
	return p, nil
}

type poller struct {
	loop   *netpoll.Poller
	bridge *pollerkit.Bridge
	close  func() error  // shutdown, once: gnet would close its descriptors' numbers again
	done   chan struct{} // closed when the loop has returned
	err    error         // why it returned; read after done

	mu    sync.Mutex
	pages []*page // by descriptor, since gnet reports those and not tokens
	stdin int     // the duplicate that stands in for descriptor 0
}

// A page holds the slots of consecutive descriptors. It stays until Close: under
// poll_opt the kernel holds pointers into it that the collector cannot see.
type page [pageSize]slot

const pageSize = 64

type slot struct {
	attachment netpoll.PollAttachment // constant
	token      core.Token
	registered bool
}

func (p *poller) Register(fd int, t core.Token) error {
	if fd != 0 {
		return p.add(fd, t)
	}
	// On kqueue gnet takes descriptor 0 for its wake-up, so watch a duplicate.
	dup, err := unix.FcntlInt(0, unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		return os.NewSyscallError("fcntl", err)
	}
	if err := p.add(dup, t); err != nil {
		return errors.Join(err, unix.Close(dup))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stdin = dup
	return nil
}

func (p *poller) add(fd int, t core.Token) error {
	if fd < 0 {
		return fmt.Errorf("gnetpoller: descriptor %d: %w", fd, unix.EBADF)
	}
	p.mu.Lock() // held across the call, so that the first event finds its token
	defer p.mu.Unlock()
	if p.slot(fd) == nil {
		p.mu.Unlock()
		err := p.onLoop(func() { p.addPage(fd / pageSize) })
		p.mu.Lock()
		if err != nil {
			return err
		}
	}
	s := p.slot(fd)
	if err := p.loop.AddReadWrite(&s.attachment, true); err != nil {
		return err
	}
	s.token, s.registered = t, true
	return nil
}

// slot returns nil if fd has no page yet. The caller holds mu.
func (p *poller) slot(fd int) *slot {
	if i := fd / pageSize; i < len(p.pages) && p.pages[i] != nil {
		return &p.pages[i][fd%pageSize]
	}
	return nil
}

// addPage runs on the loop, because gnet reads attachments there with no lock.
func (p *poller) addPage(i int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.slot(i*pageSize) != nil {
		return
	}
	pg, report := new(page), p.report
	for j := range pg {
		pg[j].attachment = netpoll.PollAttachment{FD: i*pageSize + j, Callback: report}
	}
	p.pages = append(p.pages, make([]*page, max(i+1-len(p.pages), 0))...)
	p.pages[i] = pg
}

// onLoop runs f on the loop and waits for it.
func (p *poller) onLoop(f func()) error {
	ran := make(chan struct{})
	task := func(any) error { f(); close(ran); return nil }
	if err := p.loop.Trigger(queue.HighPriority, task, nil); err != nil {
		return err
	}
	select {
	case <-ran:
		return nil
	case <-p.done:
		return p.err
	}
}

// report is what the loop calls with each event.
func (p *poller) report(fd int, event netpoll.IOEvent, flags netpoll.IOFlags) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	// On kqueue gnet's Delete does nothing, so events go on until fd is closed.
	if s := p.slot(fd); s != nil && s.registered {
		p.bridge.Post(core.Event{Token: s.token, Ready: readiness(event, flags)})
	}
	return nil
}

// Arm does nothing, since every edge is reported.
func (p *poller) Arm(int, core.Token, core.Interest) error { return nil }

func (p *poller) Deregister(fd int) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if fd != 0 {
		return p.remove(fd)
	}
	return errors.Join(p.remove(p.stdin), p.closeStdin())
}

func (p *poller) remove(fd int) error {
	if s := p.slot(fd); s != nil {
		s.registered = false
	}
	return p.loop.Delete(fd)
}

func (p *poller) closeStdin() error {
	dup := p.stdin
	if dup == 0 {
		return nil
	}
	p.stdin = 0
	return os.NewSyscallError("close", unix.Close(dup))
}

func (p *poller) Wait(events []core.Event, timeout time.Duration) (int, error) {
	return p.bridge.Wait(events, timeout)
}

func (p *poller) Notify() error { return p.bridge.Notify() }

func (p *poller) Close() error { return p.close() }

func (p *poller) shutdown() error {
	stop := func(any) error { return gneterrors.ErrEngineShutdown }
	if err := p.loop.Trigger(queue.HighPriority, stop, nil); err != nil {
		return fmt.Errorf("gnetpoller: cannot stop the event loop: %w", err)
	}
	<-p.done
	return errors.Join(p.loop.Close(), p.closeStdin())
}
