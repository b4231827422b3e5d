package stream

import (
	"container/list"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rouse-rt/rouse/core"
)

// ErrTooManyHandshakes matches the error of a handshake that a [HandshakeLimiter]
// has refused or evicted.
var ErrTooManyHandshakes = errors.New("stream: too many TLS handshakes at once")

var errEvicted = fmt.Errorf("%w, and this one's peer has stalled", ErrTooManyHandshakes)

// DefaultHandshakeLimiter limits each [TLSServer] that is not given another by
// [Handshake.WithLimiter]. A program may replace it before its first handshake, but
// not with nil.
var DefaultHandshakeLimiter = NewHandshakeLimiter(256, 10_000)

// While others are in line, a handshake may wait this long for its peer. The more
// of them stall, the shorter it gets. So a storm of slow but honest clients has
// time, and thousands that stall are cleared quickly.
const (
	maxPeerWait = 2 * time.Second
	minPeerWait = 250 * time.Millisecond
)

// A HandshakeLimiter bounds the memory of a server's TLS handshakes, each of which
// takes tens of kilobytes while it runs. Any executors may share one. Make it with
// [NewHandshakeLimiter].
//
// A client that has begun to send, and finds no room, waits in line. The newest
// goes first, so that a backlog of stalled clients keeps nobody out, and when the
// line is full the oldest is refused. One whose hello is incomplete passes its turn
// on, and does not count until that is whole. While any are in line, one that has
// waited two seconds for its peer is evicted; that falls to a quarter of a second
// if most of them stall.
type HandshakeLimiter struct {
	maxRunning, maxWaiting int

	mu     sync.Mutex
	line   list.List // of *handshakeSlot, oldest first; empty unless maxRunning are running
	stalls int       // evictions less successes since the line was empty, from 0 to maxRunning
	stats  HandshakeStats
}

// HandshakeStats is a view of a [HandshakeLimiter]. Its fields suit expvar and encoding/json.
type HandshakeStats struct {
	Running, Waiting int // now

	// The rest count handshakes since the limiter was made.
	Refused int64 // because the line was full
	Evicted int64 // because the peer stalled while others were in line
	Compact int64 // succeeded, and the record layer of [Compact] took over
	Stock   int64 // succeeded, and stayed on crypto/tls
}

// NewHandshakeLimiter returns a limiter with room for so many handshakes that run,
// and so many that wait in line; at least one of each.
func NewHandshakeLimiter(running, waiting int) *HandshakeLimiter {
	return &HandshakeLimiter{maxRunning: max(running, 1), maxWaiting: max(waiting, 1)}
}

// Stats is safe from any goroutine.
func (l *HandshakeLimiter) Stats() HandshakeStats {
	l.mu.Lock()
	defer l.mu.Unlock()
	stats := l.stats
	stats.Waiting = l.line.Len()
	return stats
}

// A handshakeSlot is one handshake's standing with a limiter, whose lock guards it.
type handshakeSlot struct {
	place            *list.Element // while in line
	waker            core.Waker
	running, refused bool
}

// acquire finishes when s may run.
func (l *HandshakeLimiter) acquire(cx *core.Context, s *handshakeSlot) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case s.running:
		return nil
	case s.refused:
		return ErrTooManyHandshakes
	case l.stats.Running < l.maxRunning:
		l.stats.Running++
		s.running = true
		return nil
	case s.place == nil:
		if l.line.Len() == l.maxWaiting {
			l.stats.Refused++
			l.wake(l.line.Front()).refused = true
		}
		s.place = l.line.PushBack(s)
	}
	s.waker = cx.Waker()
	return core.ErrPending
}

// wake takes a handshake out of the line. It needs mu.
func (l *HandshakeLimiter) wake(place *list.Element) *handshakeSlot {
	s := l.line.Remove(place).(*handshakeSlot)
	s.waker.Wake()
	s.place, s.waker = nil, nil
	return s
}

// removeSlot gives up s's place in line, or passes its turn on. It needs mu.
func (l *HandshakeLimiter) removeSlot(s *handshakeSlot) {
	switch {
	case s.place != nil:
		l.line.Remove(s.place)
	case s.running && l.line.Len() > 0:
		l.wake(l.line.Back()).running = true
	case s.running:
		l.stats.Running--
	}
	if *s = (handshakeSlot{}); l.line.Len() == 0 {
		l.stalls = 0
	}
}

// release ends a turn or a wait. The result is nil unless the handshake has succeeded.
func (l *HandshakeLimiter) release(s *handshakeSlot, result *TLSConn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.removeSlot(s)
	if result == nil {
		return
	}
	l.stalls = max(l.stalls-1, 0)
	if result.IsCompact() {
		l.stats.Compact++
	} else {
		l.stats.Stock++
	}
}

// checkStall evicts a running handshake that has waited too long for its peer.
// Otherwise it says when to ask again.
func (l *HandshakeLimiter) checkStall(s *handshakeSlot, waited time.Duration) (again time.Duration, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.line.Len() == 0 {
		return minPeerWait, nil
	}
	allowed := maxPeerWait - (maxPeerWait-minPeerWait)*time.Duration(l.stalls)/time.Duration(l.maxRunning)
	if waited < allowed {
		return min(allowed-waited, minPeerWait), nil // allowed may shrink meanwhile
	}
	l.stats.Evicted++
	l.stalls = min(l.stalls+1, l.maxRunning)
	l.removeSlot(s)
	return 0, errEvicted
}
