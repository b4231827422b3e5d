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
	// firstRequest is the same for a new connection.
	firstRequest = 2 * time.Second
)

// The values of stop.activity.
const (
	fresh  int32 = iota // no request has reached the handler
	busy                // one has, and its response is not complete
	idle                // it is
	last                // as busy, but the request came after the turn
	closed              // no request may run any more
)

// stop is a loan's part in a stop.
type stop struct {
	activity atomic.Int32
	leaving  atomic.Bool // the turn has come
	http2    atomic.Bool // it never counts as idle, so that net/http can send its GOAWAY

	// Executor only.
	turn    shutdown.Turn
	check   core.Timer
	waited  time.Duration // since a check first found the activity that is seen
	seen    int32
	settled bool
}

// beginRequest comes before the handler. Either it or mayClose gets the connection,
// so a request that runs is answered.
func (s *stop) beginRequest(w http.ResponseWriter, r *http.Request) {
	now := busy
	if s.leaving.Load() {
		now = last
		w.Header().Set("Connection", "close") // HTTP/2 makes a GOAWAY of it
	}
	if r.ProtoMajor != 1 {
		s.http2.Store(true)
	}
	for was := fresh; !s.activity.CompareAndSwap(was, now); {
		if was = s.activity.Load(); was == closed {
			panic(http.ErrAbortHandler)
		}
	}
}

// endRequest follows a response after which net/http would read another request.
func (s *stop) endRequest() {
	if !s.http2.Load() && !s.activity.CompareAndSwap(busy, idle) {
		s.activity.CompareAndSwap(last, closed) // the handler has replaced the Connection header
	}
}

// mayClose reports whether the turn has come, and the connection has been left
// alone for as long as its activity deserves.
func (l *loan) mayClose(cx *core.Context) bool {
	if _, err := l.turn.Poll(cx); err != nil {
		return false
	}
	for l.leaving.Store(true); ; l.check.Reset(idleCheck) {
		if _, err := l.check.Poll(cx); err != nil {
			return false
		}
		if l.http2.Load() && l.activity.CompareAndSwap(last, busy) {
			l.waited = 0 // more requests can follow, and each gets the grace
		}
		if now := l.activity.Load(); now != l.seen {
			l.seen, l.waited = now, 0
		}
		var patience time.Duration
		switch l.seen {
		case fresh:
			patience = firstRequest
		case idle:
			patience = idleCheck
		case busy, last:
			l.settle()
			patience = shutdown.Of(cx.Executor()).Grace
		}
		if l.waited >= patience && l.activity.CompareAndSwap(l.seen, closed) {
			return true
		}
		l.waited += idleCheck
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
