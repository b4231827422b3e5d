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
	if err := p.openMarker(); err != nil {
		return nil, errors.Join(fmt.Errorf("gnetpoller: %w", err), loop.Close())
	}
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

	// gnet does not say where a batch of events ends. The marker, an empty pipe's
	// write end, does: armed again, it is reported behind whatever is ready.
	marker netpoll.PollAttachment
	pipe   [2]*os.File
	batch  int // events since the last Handoff; only the loop touches it

	mu    sync.Mutex
	pages []*page // by descriptor, since gnet reports those and not tokens
	stdin int     // the duplicate that stands in for descriptor 0
}

// maxBatch is few enough events to be served within a Handoff.
const maxBatch = 64

func (p *poller) openMarker() (err error) {
	if p.pipe[0], p.pipe[1], err = os.Pipe(); err != nil {
		return err
	}
	p.marker = netpoll.PollAttachment{FD: int(p.pipe[1].Fd()), Callback: p.report}
	if err := p.loop.AddWrite(&p.marker, true); err != nil {
		return errors.Join(err, p.closeMarker())
	}
	return nil
}

func (p *poller) closeMarker() error { return errors.Join(p.pipe[0].Close(), p.pipe[1].Close()) }

// report is what the loop calls with each event.
func (p *poller) report(fd int, event netpoll.IOEvent, flags netpoll.IOFlags) error {
	// On kqueue gnet's Delete does nothing, so events go on until fd is closed.
	if t, ok := p.token(fd); ok && p.bridge.Post(core.Event{Token: t, Ready: readiness(event, flags)}) {
		_ = p.loop.ModReadWrite(&p.marker, true) // without the marker the executor only runs later
	}
	if p.batch++; p.batch == maxBatch || fd == p.marker.FD {
		p.batch = 0
		p.bridge.Handoff()
	}
	return nil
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

func (p *poller) Wait(events []core.Event, timeout time.Duration) (int, error) {
	return p.bridge.Wait(events, timeout)
}

func (p *poller) Notify() error { return p.bridge.Notify() }

func (p *poller) Close() error { return p.close() }

func (p *poller) shutdown() error {
	p.bridge.Close()
	stop := func(any) error { return gneterrors.ErrEngineShutdown }
	if err := p.loop.Trigger(queue.HighPriority, stop, nil); err != nil {
		return fmt.Errorf("gnetpoller: cannot stop the event loop: %w", err)
	}
	<-p.done
	return errors.Join(p.loop.Close(), p.closeMarker(), p.closeStdin())
}
