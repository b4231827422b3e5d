//go:build darwin || (linux && (amd64 || arm64 || loong64 || riscv64))

package netpollpoller

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/cloudwego/netpoll"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/pollerkit"
	syscallpoller "github.com/rouse-rt/rouse/poller-syscall"
)

// New returns a poller on one of netpoll's event loops.
func New() (core.Poller, error) {
	p, err := open()
	if err != nil {
		return nil, fmt.Errorf("netpollpoller: %w", err)
	}
	return p, nil
}

type poller struct {
	*syscallpoller.Set
	bridge *pollerkit.Bridge
	bell   *pollerkit.Bell // in the set, to make netpoll call Accept
	loop   netpoll.EventLoop
	close  func() error  // shutdown, once
	served chan struct{} // closed when Serve has returned
	err    error         // why it returned; read after served

	mu       sync.Mutex // for Poll and nextCall; never held while blocked
	nextCall func()     // what the next Accept does instead of polling the set

	batch [64]core.Event // only the loop touches it; small enough to be served within a Handoff
}

func open() (*poller, error) {
	loop, err := netpoll.NewEventLoop(nil)
	if err != nil {
		return nil, err
	}
	set, err := syscallpoller.NewSet()
	if err != nil {
		return nil, err
	}
	bell, err := pollerkit.NewBell()
	if err != nil {
		return nil, errors.Join(err, set.Close())
	}
	p := &poller{Set: set, bridge: pollerkit.NewBridge(), bell: bell, loop: loop, served: make(chan struct{})}
	p.close = sync.OnceValue(p.shutdown)
	if err := set.Register(bell.Fd(), 0); err != nil {
		return nil, errors.Join(err, p.release())
	}
	go func() {
		defer close(p.served)
		if p.err = loop.Serve(listener{p}); p.err != nil {
			p.bridge.Fail(fmt.Errorf("netpollpoller: the event loop has ended: %w", p.err))
		}
	}()
	// Serve does not say when it has begun, but its first Accept does. The set
	// forgets the bell's event once it is cleared.
	if err := p.onLoop(bell.Clear); err != nil {
		return nil, errors.Join(err, p.release())
	}
	return p, nil
}

// onLoop runs f inside a call of Accept, and waits for it.
func (p *poller) onLoop(f func() error) error {
	result := make(chan error, 1)
	p.mu.Lock()
	p.nextCall = func() { result <- f() }
	err := p.bell.Ring()
	p.mu.Unlock()
	if err != nil {
		return err
	}
	select {
	case err := <-result:
		return err
	case <-p.served:
		if p.err != nil {
			return p.err
		}
		return <-result // f is Shutdown, which lets Serve return before it has detached the set
	}
}

// accept runs on netpoll's loop, which is level-triggered and so comes back for
// what does not fit one batch.
func (p *poller) accept() {
	p.mu.Lock()
	nextCall := p.nextCall
	p.nextCall = nil
	p.mu.Unlock()
	if nextCall != nil {
		nextCall()
		return
	}
	n, err := p.poll(p.batch[:])
	if err != nil {
		p.bridge.Fail(err)
	}
	if p.bridge.Post(p.batch[:n]...) {
		p.bridge.Handoff()
	}
}

func (p *poller) poll(events []core.Event) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.Poll(events)
}

func (p *poller) Wait(events []core.Event, timeout time.Duration) (int, error) {
	if timeout == 0 {
		// There is no waiting to do, and a busy executor may hold the only processor.
		n, err := p.poll(events)
		if err != nil {
			return 0, err
		}
		p.bridge.Post(events[:n]...) // behind those that the loop has taken
	}
	return p.bridge.Wait(events, timeout)
}

func (p *poller) Notify() error { return p.bridge.Notify() }

func (p *poller) Close() error { return p.close() }

// shutdown stops from inside Accept. From anywhere else it would race with a
// call of Accept that netpoll has already decided on.
func (p *poller) shutdown() error {
	p.bridge.Close()
	err := p.onLoop(func() error { return p.loop.Shutdown(context.Background()) })
	if err == nil {
		<-p.served
	}
	return errors.Join(err, p.release())
}

func (p *poller) release() error { return errors.Join(p.Set.Close(), p.bell.Close()) }

// listener shows the set to netpoll as a socket that never has a connection.
type listener struct{ p *poller }

func (l listener) Fd() int { return l.p.Fd() }

func (l listener) Accept() (net.Conn, error) {
	l.p.accept()
	return nil, nil // netpoll's way to say EAGAIN
}

// Close leaves the set to the poller, which knows when netpoll is done with it.
func (listener) Close() error { return nil }

func (listener) Addr() net.Addr { return &net.UnixAddr{Name: "rouse", Net: "poller"} }
