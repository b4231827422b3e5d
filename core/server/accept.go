//go:build unix

package server

import (
	"errors"
	"syscall"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
)

// The pause after a failed accept doubles between these.
const (
	minBackoff = 5 * time.Millisecond
	maxBackoff = 250 * time.Millisecond
)

// An acceptor is the task that hands connections to workers.
type acceptor[F core.Future[core.Void]] struct {
	*server[F]
	next    int // where the search for a worker starts, so that ties take turns
	pause   core.Timer
	backoff time.Duration // zero unless pause is to be waited for
	logged  time.Time     // the last failure that was logged or belonged with it
}

// quietAfter is how long accepts must go well before a failure is news again.
const quietAfter = time.Minute

func (a *acceptor[F]) Poll(cx *core.Context) (core.Void, error) {
	if a.vacancy == nil {
		a.vacancy = cx.Waker()
	}
	for a.maxConns == 0 || a.open.Load() < int64(a.maxConns) {
		if a.backoff > 0 {
			if _, err := a.pause.Poll(cx); err != nil {
				return core.Void{}, err
			}
		}
		conn, err := a.ln.Accept().Poll(cx)
		switch {
		case err == nil:
			a.backoff = 0
			a.assign(cx, conn)
		case err == core.ErrPending:
			return core.Void{}, err
		case passing(err):
			a.backOff(err)
		default:
			a.fail(err)
			return core.Void{}, nil
		}
	}
	return core.Void{}, core.ErrPending
}

func (a *acceptor[F]) Cancel() { a.pause.Stop() }

// passing reports whether err is a shortage, or one connection's trouble, and
// not the listener's own.
func passing(err error) bool {
	errno, ok := errors.AsType[syscall.Errno](err)
	return ok && errno != syscall.EINVAL && errno != syscall.EBADF && errno != syscall.ENOTSOCK
}

func (a *acceptor[F]) backOff(err error) {
	if time.Since(a.logged) > quietAfter {
		a.logger.Warn("server: cannot accept; will keep trying", "error", err)
	}
	a.logged = time.Now()
	a.backoff = min(max(2*a.backoff, minBackoff), maxBackoff)
	a.pause.Reset(a.backoff)
}

func (a *acceptor[F]) assign(cx *core.Context, conn *netio.Conn) {
	w := a.workers[a.next]
	for i := 1; i < len(a.workers); i++ {
		if other := a.workers[(a.next+i)%len(a.workers)]; other.conns.Load() < w.conns.Load() {
			w = other
		}
	}
	a.next = (w.index + 1) % len(a.workers)
	w.conns.Add(1)
	a.open.Add(1)

	var on core.Spawner = w.ex
	if w.ex == cx.Executor() {
		on = cx
	}
	core.Spawn(on, &session[F]{worker: w, conn: conn})
}
