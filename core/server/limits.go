//go:build unix

package server

import (
	"maps"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"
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
	counts   map[netip.Addr]int
	peak     int // of len(counts), since the map was made
	refusals rareLog
}

// add reports false if peer has limit connections already.
func (p *peerCounts) add(peer netip.Addr, limit int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.counts[peer] >= limit {
		return false
	}
	if p.counts == nil {
		p.counts = map[netip.Addr]int{}
	}
	p.counts[peer]++
	p.peak = max(p.peak, len(p.counts))
	return true
}

func (p *peerCounts) remove(peer netip.Addr) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.counts[peer]--; p.counts[peer] == 0 {
		delete(p.counts, peer)
	}
	if len(p.counts) < p.peak/8 { // a map never shrinks
		p.counts, p.peak = maps.Collect(maps.All(p.counts)), len(p.counts)
	}
}

// A rareLog lets one line a minute through, from any goroutine.
type rareLog struct{ last atomic.Pointer[time.Time] }

func (l *rareLog) due() bool {
	last := l.last.Load()
	return (last == nil || time.Since(*last) > time.Minute) && l.last.CompareAndSwap(last, new(time.Now()))
}
