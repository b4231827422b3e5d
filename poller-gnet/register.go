//go:build darwin || dragonfly || freebsd || linux

package gnetpoller

import (
	"errors"
	"fmt"
	"os"

	"github.com/panjf2000/gnet/v2/pkg/netpoll"
	"golang.org/x/sys/unix"

	"github.com/rouse-rt/rouse/core"
)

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
	if err := watch(p.loop, &s.attachment); err != nil {
		return err
	}
	s.token, s.registered = t, true
	return nil
}

// A watcher is the part of gnet's loop that watch needs.
type watcher interface {
	AddRead(a *netpoll.PollAttachment, edgeTriggered bool) error
	AddReadWrite(a *netpoll.PollAttachment, edgeTriggered bool) error
}

// watch asks for both directions, or for reading if kqueue has no write filter for
// the descriptor. A pipe whose other end is closed refuses one with EPIPE, and its
// read filter reports the end. A BPF device refuses one with EINVAL.
func watch(loop watcher, a *netpoll.PollAttachment) error {
	err := loop.AddReadWrite(a, true)
	if errors.Is(err, unix.EPIPE) || errors.Is(err, unix.EINVAL) {
		return loop.AddRead(a, true)
	}
	return err
}

// slot returns nil if fd has no page yet. The caller holds mu.
func (p *poller) slot(fd int) *slot {
	if i := fd / pageSize; i < len(p.pages) && p.pages[i] != nil {
		return &p.pages[i][fd%pageSize]
	}
	return nil
}

func (p *poller) token(fd int) (t core.Token, registered bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s := p.slot(fd); s != nil {
		return s.token, s.registered
	}
	return 0, false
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
