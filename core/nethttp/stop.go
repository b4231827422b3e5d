package nethttp

import (
	"net/http"
	"sync/atomic"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/shutdown"
)

// This file ends one HTTP connection, when its turn in the server's stop has come.
// net/http can only end them all at once.

const (
	// idleCheck is how long a client has to send one more request, whose response
	// says that it is the last. Closing under a busy client would fail that request.
	idleCheck = 100 * time.Millisecond
	// firstRequestChecks gives a new connection two seconds.
	firstRequestChecks = 20
)

// The values of stop.activity.
const (
	fresh       int32 = iota // no request has reached the handler
	busy                     // one has, and its response is not complete
	idle                     // it is
	quiet                    // and a check has seen that
	multiplexed              // HTTP/2, which net/http ends with GOAWAY
	closed                   // no request may run any more
)

// stop is a loan's part in a stop.
type stop struct {
	activity atomic.Int32
	leaving  atomic.Bool // the turn has come

	// Executor only.
	turn    shutdown.Turn
	check   core.Timer
	checks  int
	settled bool
}

// beginRequest comes before the handler. Either it or mayClose gets the connection,
// so a request that runs is answered.
func (s *stop) beginRequest(w http.ResponseWriter, r *http.Request) {
	now := busy
	if r.ProtoMajor != 1 {
		now = multiplexed
	}
	if s.activity.Swap(now) == closed {
		s.activity.Store(closed)
		panic(http.ErrAbortHandler)
	}
	if s.leaving.Load() {
		w.Header().Set("Connection", "close") // HTTP/2 makes a GOAWAY of it
	}
}

func (s *stop) endRequest() { s.activity.CompareAndSwap(busy, idle) }

// mayClose reports whether the turn has come, and the connection has been idle since.
func (l *loan) mayClose(cx *core.Context) bool {
	if _, err := l.turn.Poll(cx); err != nil {
		return false
	}
	for l.leaving.Store(true); ; l.check.Reset(idleCheck) {
		if _, err := l.check.Poll(cx); err != nil {
			return false
		}
		l.checks++
		switch was := l.activity.Load(); {
		case was == busy || was == multiplexed:
			l.settle()
		case was == idle:
			l.activity.CompareAndSwap(idle, quiet)
		case was == quiet || l.checks > firstRequestChecks:
			if l.activity.CompareAndSwap(was, closed) {
				return true
			}
		}
	}
}

// settle notes that the http.Server's Shutdown would not cut this connection short.
func (l *loan) settle() {
	if !l.settled {
		l.settled = true
		l.front.unsettled.Add(-1)
	}
}

// end follows the end of the loan.
func (l *loan) end() {
	l.settle()
	l.check.Stop()
	l.turn.Leave()
}
