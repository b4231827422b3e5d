package server

import (
	"errors"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
)

const (
	// The pause after a failed accept doubles between these.
	minBackoff = 5 * time.Millisecond
	maxBackoff = 250 * time.Millisecond
	// maxBacklog bounds the accepts that come before a listener is closed.
	maxBacklog = 4096
)

type listener struct {
	*netio.Listener
	header *header
	bind   func(*Worker) starter
	start  []starter // by the worker's index
}

// A starter spawns the task of a connection.
type starter func(on core.Spawner, c *netio.Conn)

// An acceptor is the task that hands connections to workers.
type acceptor struct {
	server   *Server
	handle   *core.JoinHandle[core.Void]
	task     atomic.Pointer[core.Task]
	stopping atomic.Bool

	next     int // the listener whose turn it is
	pause    core.Timer
	backoff  time.Duration // zero unless pause is to be waited for
	failures rareLog
}

func (a *acceptor) Poll(cx *core.Context) (core.Void, error) {
	a.task.Store(cx.Task())
	if a.stopping.Load() {
		a.emptyBacklogs(cx)
	} else if err := a.accept(cx); err == core.ErrPending {
		return core.Void{}, err
	} else if !a.stopping.Load() {
		a.server.fail(err)
	}
	a.Cancel()
	return core.Void{}, nil
}

func (a *acceptor) Cancel() { a.pause.Stop() }

// accept takes one connection from each listener in turn, until all are empty.
func (a *acceptor) accept(cx *core.Context) error {
	s := a.server
	for empty := 0; empty < len(s.listeners) && cx.Proceed(); {
		if s.full() {
			return a.watchListeners(cx)
		}
		if a.backoff > 0 {
			if _, err := a.pause.Poll(cx); err != nil {
				return err
			}
		}
		l := s.listeners[a.next]
		a.next = (a.next + 1) % len(s.listeners)
		switch conn, err := l.Accept().Poll(cx); {
		case err == nil:
			a.backoff, empty = 0, 0
			a.hand(cx, l, conn)
		case err == core.ErrPending:
			empty++
		case passing(err):
			a.backOff(err)
		default:
			return err
		}
	}
	return core.ErrPending
}

// watchListeners finds a listener's failure while nothing may be accepted.
func (a *acceptor) watchListeners(cx *core.Context) error {
	for a.backoff = 0; ; a.pause.Reset(maxBackoff) {
		if _, err := a.pause.Poll(cx); err != nil {
			return err
		}
		for _, l := range a.server.listeners {
			if err := l.Err(); err != nil {
				return err
			}
		}
	}
}

// emptyBacklogs takes the connections that closing a listener would reset.
func (a *acceptor) emptyBacklogs(cx *core.Context) {
	for _, l := range a.server.listeners {
		for i := 0; i < maxBacklog && !a.server.full(); i++ {
			conn, err := core.LastTry(cx, l.Accept())
			if err != nil {
				break
			}
			a.hand(cx, l, conn)
		}
	}
}

// stop waits up to limit for the acceptor to end.
func (a *acceptor) stop(limit time.Duration) {
	if a.handle == nil {
		return
	}
	a.stopping.Store(true)
	a.wake()
	waitUpTo(limit, a.handle)
}

func (a *acceptor) wake() {
	if t := a.task.Load(); t != nil {
		t.Wake()
	}
}

// passing reports whether err is a shortage, or one connection's trouble, and
// not the listener's own.
func passing(err error) bool {
	_, ok := errors.AsType[syscall.Errno](err)
	return ok && !errors.Is(err, syscall.EINVAL) && !errors.Is(err, syscall.EBADF) && !errors.Is(err, syscall.ENOTSOCK)
}

func (a *acceptor) backOff(err error) {
	if a.failures.due() {
		a.server.logger.Warn("server: cannot accept; will keep trying", "error", err)
	}
	a.backoff = min(max(2*a.backoff, minBackoff), maxBackoff)
	a.pause.Reset(a.backoff)
}

func (a *acceptor) hand(cx *core.Context, l *listener, conn *netio.Conn) {
	w := a.server.assign()
	var on core.Spawner = w.ex
	if w.ex == cx.Executor() {
		on = cx
	}
	l.start[w.index](on, conn)
}
