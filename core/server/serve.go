package server

import (
	"context"
	"net"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
)

// Serve is [New], [Handle] and [Server.Run] for one listener.
func Serve[F core.Future[core.Void]](ctx context.Context, ln *netio.Listener, newPoller func() (core.Poller, error),
	handle func(*netio.Conn) F, options ...Option) error {
	return ServeWorkers(ctx, ln, newPoller, func(*Worker) func(*netio.Conn) F { return handle }, options...)
}

// ServeWorkers is [New], [HandleWorkers] and [Server.Run] for one listener.
func ServeWorkers[F core.Future[core.Void]](ctx context.Context, ln *netio.Listener, newPoller func() (core.Poller, error),
	setup func(*Worker) func(*netio.Conn) F, options ...Option) error {
	s := New(newPoller, options...)
	HandleWorkers(s, ln, setup)
	return s.Run(ctx)
}

// Handle has s run handle's future for each connection to ln, which it then owns.
// Handlers on different workers run at the same time.
func Handle[F core.Future[core.Void]](s *Server, ln *netio.Listener, handle func(*netio.Conn) F, options ...ListenerOption) {
	HandleWorkers(s, ln, func(*Worker) func(*netio.Conn) F { return handle }, options...)
}

// HandleWorkers is [Handle] with a handler for each worker. Before any connection
// is accepted, setup is called on each worker's executor in turn. What it makes
// there, that worker's handlers share without a lock.
func HandleWorkers[F core.Future[core.Void]](s *Server, ln *netio.Listener, setup func(*Worker) func(*netio.Conn) F, options ...ListenerOption) {
	s.mustNotRun("Handle")
	l := &listener{Listener: ln}
	for _, apply := range options {
		apply(l)
	}
	l.bind = func(w *Worker) starter { return (&handler[F]{w, l.header, setup(w)}).start }
	s.listeners = append(s.listeners, l)
}

// Adopt serves a connection that was opened elsewhere like any other, but does
// not hold it back at the cap. It is for goroutines, and waits for Run to start
// the workers. It closes c if it fails: with net.ErrClosed if s is stopping.
func (s *Server) Adopt(ctx context.Context, c *netio.Conn, handle func(*Worker, *netio.Conn) core.Future[core.Void]) error {
	if err := s.waitForStart(ctx); err != nil {
		_ = c.Close() // nothing was written
		return err
	}
	w := s.assign()
	h := &handler[core.Future[core.Void]]{worker: w}
	h.handle = func(c *netio.Conn) core.Future[core.Void] {
		first := handle
		handle = nil // what it refers to need not live as long as the connection
		return first(w, c)
	}
	h.start(w.ex, c)
	return nil
}

func (s *Server) waitForStart(ctx context.Context) error {
	if err := core.CheckBlocking("Server.Adopt", "it through future.Blocking"); err != nil {
		return err
	}
	select {
	case <-s.started:
	case <-ctx.Done():
	}
	select {
	case <-s.started: // ctx bounds only the wait, even if it had ended already
		if s.ctx.Err() != nil {
			return net.ErrClosed
		}
		return nil
	default:
		return ctx.Err()
	}
}
