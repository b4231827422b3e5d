//go:build unix

package server

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"sync/atomic"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
)

// A Worker is one of a server's executors.
type Worker struct {
	index    int
	ex       *core.Executor
	stopping core.Shared[core.Void]
	stopped  bool // executor only
}

// Index numbers the workers from 0.
func (w *Worker) Index() int { return w.index }

// Executor returns the worker's executor. The server waits for tasks spawned on
// it as it does for handlers.
func (w *Worker) Executor() *core.Executor { return w.ex }

// Stopping returns a future that finishes when the server begins to stop. Any
// number of tasks may await it, any number of times.
func (w *Worker) Stopping() StoppingFuture { return StoppingFuture{w} }

// StoppingFuture is the future of [Worker.Stopping].
type StoppingFuture struct{ w *Worker }

// Poll implements [core.Future].
func (f StoppingFuture) Poll(cx *core.Context) (core.Void, error) {
	// stop wakes all of the worker's own tasks, which saves each a place in a list.
	if w := f.w; cx.Executor() == w.ex && cx.Waker() == core.Waker(cx.Task()) && !w.stopped {
		return core.Void{}, core.ErrPending
	}
	return f.w.stopping.Poll(cx)
}

func (w *Worker) stop() {
	w.stopping.Complete(core.Void{}, nil)
	core.Spawn(w.ex, core.PollFunc[core.Void](func(cx *core.Context) (core.Void, error) {
		w.stopped = true
		cx.WakeAll()
		return core.Void{}, nil
	}))
}

type worker[F core.Future[core.Void]] struct {
	Worker
	server *server[F]
	handle func(*netio.Conn) F
	conns  atomic.Int64
}

// A session is the task of one connection, until its descriptor is free. It makes
// the handler's future at its first poll, so that all of the handler runs on the worker.
type session[F core.Future[core.Void]] struct {
	worker  *worker[F]
	conn    *netio.Conn
	handler F
	started atomic.Bool // handler is set; read by TaskName
	ended   bool        // the handler has finished or been cancelled
}

func (s *session[F]) Poll(cx *core.Context) (core.Void, error) {
	if !s.started.Load() {
		_ = s.conn.Claim(cx) // nobody else has it yet
		s.handler = s.worker.handle(s.conn)
		s.started.Store(true)
	}
	if !s.ended {
		_, err := s.handler.Poll(cx)
		if err == core.ErrPending {
			return core.Void{}, err
		}
		if s.ended = true; err != nil {
			s.report(core.Final(err))
		}
		s.worker.conns.Add(-1)
	}
	return closing{s.worker.server.leave, s.conn}.Poll(cx)
}

// Cancel comes after a panic, or as the executor closes.
func (s *session[F]) Cancel() {
	// Also if the handler's Cancel panics.
	defer core.Spawn(s.worker.ex, closing{s.worker.server.leave, s.conn})
	if !s.ended {
		s.worker.conns.Add(-1)
		if s.started.Load() {
			core.Cancel(s.handler)
		}
	}
}

// closing closes a connection, which counts against the cap while it lingers.
type closing struct {
	leave func()
	conn  *netio.Conn
}

func (c closing) Poll(cx *core.Context) (core.Void, error) {
	err := c.conn.PollClose(cx)
	if err == nil {
		c.leave()
	}
	return core.Void{}, err
}

func (c closing) Cancel() { _ = c.conn.Close() } // the handler may have closed it

func (s *session[F]) TaskName() string {
	if s.started.Load() {
		return core.TaskName(s.handler)
	}
	return core.TaskName(s.worker.handle)
}

func (s *session[F]) report(err error) {
	level, logger := slog.LevelWarn, s.worker.server.logger
	if routine(err) {
		level = slog.LevelDebug
	}
	if ctx := context.Background(); logger.Enabled(ctx, level) {
		logger.Log(ctx, level, "server: handler failed", "peer", s.conn.RemoteAddr().String(), "error", err)
	}
}

// routine reports whether err is just one of the ways that peers leave.
func routine(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Op != "dial" && op.Op != "listen" && !errors.Is(err, core.ErrWrongExecutor)
	}
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, os.ErrDeadlineExceeded)
}
