package server

import (
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rouse-rt/rouse/core/internal/shrinkmap"
)

// assign counts a new connection, on the worker that has the fewest.
func (s *Server) assign() *Worker {
	first := int(s.next.Load())
	w := s.workers[first]
	for i := 1; i < len(s.workers); i++ {
		if other := s.workers[(first+i)%len(s.workers)]; other.conns.Load() < w.conns.Load() {
			w = other
		}
	}
	s.next.Store(uint32((w.index + 1) % len(s.workers)))
	w.conns.Add(1)
	s.open.Add(1)
	s.accepted.Add(1)
	return w
}

func (s *Server) full() bool { return s.maxConns > 0 && s.open.Load() >= int64(s.maxConns) }

// leave counts a connection as gone. Its peer is valid if that was counted.
func (s *Server) leave(peer netip.Addr) {
	if peer.IsValid() {
		s.peers.remove(peer)
	}
	if s.open.Add(-1) == int64(s.maxConns)-1 {
		s.acceptor.wake()
	}
}

// peerCounts has the number of connections from each address.
type peerCounts struct {
	mu       sync.Mutex
	counts   shrinkmap.Map[netip.Addr, int]
	refusals rareLog
}

// add reports false if peer has limit connections already.
func (p *peerCounts) add(peer netip.Addr, limit int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	n := p.counts.Get(peer)
	if n < limit {
		p.counts.Set(peer, n+1)
	}
	return n < limit
}

func (p *peerCounts) remove(peer netip.Addr) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if n := p.counts.Get(peer); n > 1 {
		p.counts.Set(peer, n-1)
	} else {
		p.counts.Delete(peer)
	}
}

// A rareLog lets one line a minute through, from any goroutine.
type rareLog struct{ last atomic.Pointer[time.Time] }

func (l *rareLog) due() bool {
	last := l.last.Load()
	return (last == nil || time.Since(*last) > time.Minute) && l.last.CompareAndSwap(last, new(time.Now()))
}
