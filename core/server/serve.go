//go:build unix

package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/netio"
)

// Serve runs handle's future for each connection to ln, until ctx ends. It then
// stops gracefully: it closes ln, gives the handlers a grace period, cancels
// those that are left, and returns nil. If the listener or a poller fails, it
// stops in the same way and returns that error.
//
// Handlers on different workers run at the same time.
func Serve[F core.Future[core.Void]](ctx context.Context, ln *netio.Listener, newPoller func() (core.Poller, error),
	handle func(*netio.Conn) F, options ...Option) error {
	return ServeWorkers(ctx, ln, newPoller, func(*Worker) func(*netio.Conn) F { return handle }, options...)
}

// ServeWorkers is [Serve] with a handler for each worker. Before any connection
// is accepted, setup is called on each worker's executor in turn. What it makes
// there, that worker's handlers share without a lock.
func ServeWorkers[F core.Future[core.Void]](ctx context.Context, ln *netio.Listener, newPoller func() (core.Poller, error),
	setup func(*Worker) func(*netio.Conn) F, options ...Option) error {
	s := &server[F]{ln: ln}
	s.config = config{grace: 5 * time.Second, logger: slog.Default()}
	for _, apply := range options {
		apply(&s.config)
	}
	running, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	s.fail = fail

	if err := s.start(newPoller, setup); err != nil {
		return errors.Join(err, s.stop(nil))
	}
	acceptor := core.Spawn(s.workers[0].ex, &acceptor[F]{server: s})
	select {
	case <-ctx.Done():
	case <-running.Done():
	}
	cause := context.Cause(running) // before stop closes the listener under the acceptor
	return errors.Join(cause, s.stop(acceptor))
}

type server[F core.Future[core.Void]] struct {
	config
	ln      *netio.Listener
	workers []*worker[F]
	running sync.WaitGroup
	fail    func(error)

	open    atomic.Int64 // connections
	vacancy core.Waker   // the acceptor's task; set before the first connection
}

func (s *server[F]) start(newPoller func() (core.Poller, error), setup func(*Worker) func(*netio.Conn) F) error {
	if s.config.workers < 0 || s.maxConns < 0 {
		return fmt.Errorf("server: workers (%d) and the cap on connections (%d) cannot be negative", s.config.workers, s.maxConns)
	}
	for i := range cmp.Or(s.config.workers, runtime.GOMAXPROCS(0)) {
		p, err := newPoller()
		if err != nil {
			return err
		}
		w := &worker[F]{server: s}
		w.index, w.ex = i, core.NewExecutor(core.WithPoller(p), core.WithLogger(s.logger))
		s.workers = append(s.workers, w)
		s.running.Go(func() {
			_, err := core.BlockOn(w.ex, future.Never[core.Void]())
			s.fail(err)      // ignored once the server is stopping
			_ = w.ex.Close() // stop reports its error
		})
		if _, err := core.Spawn(w.ex, core.PollFunc[core.Void](func(*core.Context) (core.Void, error) {
			w.handle = setup(&w.Worker)
			return core.Void{}, nil
		})).Wait(); err != nil {
			return fmt.Errorf("server: setting up worker %d: %w", i, err)
		}
	}
	return nil
}

func (s *server[F]) stop(acceptor *core.JoinHandle[core.Void]) (err error) {
	end := time.Now().Add(s.grace)
	_ = s.ln.Close() // it may be why we are stopping
	if acceptor != nil {
		acceptor.Abort()
	}
	for _, w := range s.workers {
		w.stop()
	}
	for !s.idle() && time.Now().Before(end) {
		time.Sleep(time.Millisecond)
	}
	for _, w := range s.workers {
		err = errors.Join(err, w.ex.Close())
	}
	s.running.Wait()
	return err
}

// idle reports whether every worker is down to the task that keeps it running.
// They stop together because a task of one may spawn on another; such a task
// could also slip between two readings, unless nothing was spawned meanwhile.
func (s *server[F]) idle() bool {
	var spawned [2]int64
	for pass := range spawned {
		for _, w := range s.workers {
			stats := w.ex.Stats()
			if stats.Tasks > 1 {
				return false
			}
			spawned[pass] += stats.Spawned
		}
	}
	return spawned[0] == spawned[1]
}

// leave counts a connection as gone.
func (s *server[F]) leave() {
	if s.open.Add(-1) == int64(s.maxConns)-1 {
		s.vacancy.Wake()
	}
}
