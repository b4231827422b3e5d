package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/shutdown"
)

// A Server serves any number of listeners on one set of workers, under one cap
// and one shutdown. Give it listeners with [Handle], and then call Run.
type Server struct {
	config
	newPoller func() (core.Poller, error)
	listeners []*listener
	services  []func(stopping, stopped context.Context) error

	running atomic.Bool
	started chan core.Void // closed once workers is set, or Run has failed
	workers []*Worker
	next    atomic.Uint32 // where the search for a worker starts, so that ties take turns
	ctx     context.Context
	fail    context.CancelCauseFunc // ends ctx, and so starts the shutdown

	executors []*core.Executor // the workers', and perhaps the acceptor's own
	loops     sync.WaitGroup
	acceptor  acceptor

	open, accepted, refused atomic.Int64
	peers                   peerCounts
}

// New returns a server that is not running. It calls newPoller once for each
// worker and, if there are several, once for accepting.
func New(newPoller func() (core.Poller, error), options ...Option) *Server {
	s := &Server{newPoller: newPoller, started: make(chan core.Void)}
	s.config = config{grace: 5 * time.Second, logger: slog.Default()}
	for _, apply := range options {
		apply(&s.config)
	}
	s.acceptor.server = s
	s.ctx, s.fail = context.WithCancelCause(context.Background())
	return s
}

// Go has Run call service on a goroutine, and wait for it. The first context ends
// when the server begins to stop, and the second when its workers have. A service
// that connections need during the drain runs until the second. An error stops the
// server, and Run returns it.
func (s *Server) Go(service func(stopping, stopped context.Context) error) {
	s.mustNotRun("Go")
	s.services = append(s.services, service)
}

func (s *Server) mustNotRun(call string) {
	if s.running.Load() {
		panic("server: " + call + " called after Run")
	}
}

// Run serves until ctx ends. It then stops gracefully: it closes the listeners,
// tells the handlers through [Worker.Stopping], gives them a grace period, cancels
// those that are left, and returns nil. If a listener, a poller or a background
// task fails, it stops in the same way and returns that error. A server runs once.
func (s *Server) Run(ctx context.Context) error {
	if s.running.Swap(true) {
		return errors.New("server: Run called twice")
	}
	stopped, setStopped := context.WithCancel(context.Background())
	var services sync.WaitGroup
	err := s.start()
	close(s.started)
	if err != nil {
		s.fail(err)
	} else {
		for _, service := range s.services {
			services.Go(func() { s.failOn(service(s.ctx, stopped)) })
		}
	}
	select {
	case <-ctx.Done():
		s.fail(errStopping)
	case <-s.ctx.Done():
	}
	err = s.stop()
	setStopped()
	services.Wait()
	if cause := context.Cause(s.ctx); cause != errStopping {
		err = errors.Join(cause, err)
	}
	return err
}

var errStopping = errors.New("server: stopping")

// failOn starts the shutdown. A failure that comes during it is logged.
func (s *Server) failOn(err error) {
	if err == nil {
		return
	}
	err = fmt.Errorf("%w", err) // a pointer, since the caller's type may not be comparable
	if s.fail(err); context.Cause(s.ctx) != err {
		s.logger.Warn("server: failure while stopping", "error", err)
	}
}

func (s *Server) start() error {
	if err := core.CheckBlocking("Server.Run", "it through future.Blocking"); err != nil {
		return err
	}
	if min(s.config.workers, s.maxConns, s.maxPerPeer) < 0 {
		return fmt.Errorf("server: workers (%d) and the caps on connections (%d, %d for each peer) cannot be negative",
			s.config.workers, s.maxConns, s.maxPerPeer)
	}
	for i := range cmp.Or(s.config.workers, runtime.GOMAXPROCS(0)) {
		ex, err := s.startExecutor()
		if err != nil {
			return err
		}
		w := &Worker{server: s, index: i, ex: ex, shutdown: shutdown.Add(ex, s.grace)}
		s.workers = append(s.workers, w)
		if _, err := do(ex, func(*core.Context) {
			for _, l := range s.listeners {
				l.start = append(l.start, l.bind(w))
			}
		}).Wait(); err != nil {
			return fmt.Errorf("server: setting up worker %d: %w", i, err)
		}
	}
	// A busy worker must not keep connections from the others.
	ex := s.workers[0].ex
	if len(s.workers) > 1 && len(s.listeners) > 0 {
		var err error
		if ex, err = s.startExecutor(); err != nil {
			return err
		}
	}
	s.acceptor.handle = core.Spawn(ex, &s.acceptor)
	return nil
}

func (s *Server) startExecutor() (*core.Executor, error) {
	p, err := s.newPoller()
	if err != nil {
		return nil, err
	}
	ex := core.NewExecutor(append(slices.Clip(s.executor), core.WithPoller(p), core.WithLogger(s.logger))...)
	s.executors = append(s.executors, ex)
	s.loops.Go(func() {
		_, err := core.BlockOn(ex, keepRunning{})
		s.fail(err)    // ignored once the server is stopping
		_ = ex.Close() // stop reports its error
	})
	return ex, nil
}

// do calls f in a task of ex.
func do(ex *core.Executor, f func(*core.Context)) *core.JoinHandle[core.Void] {
	return core.Spawn(ex, core.PollFunc[core.Void](func(cx *core.Context) (core.Void, error) {
		f(cx)
		return core.Void{}, nil
	}))
}

// Stats is a view of a server.
type Stats struct {
	Conns    int64 // open, those that are closing too
	Accepted int64 // since the start, as is Refused
	Refused  int64 // by the cap for each peer
	Workers  []core.Stats
}

// Stats is safe from any goroutine.
func (s *Server) Stats() Stats {
	stats := Stats{Conns: s.open.Load(), Accepted: s.accepted.Load(), Refused: s.refused.Load()}
	for _, w := range s.Workers() {
		stats.Workers = append(stats.Workers, w.ex.Stats())
	}
	return stats
}

// Workers returns none until Run has started them all. It is safe from any goroutine.
func (s *Server) Workers() []*Worker {
	select {
	case <-s.started:
		return slices.Clone(s.workers)
	default:
		return nil
	}
}
