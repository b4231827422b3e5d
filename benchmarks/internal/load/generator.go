//go:build linux

package load

import (
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
	"golang.org/x/sys/unix"

	"github.com/rouse-rt/rouse/benchmarks/internal/rawio"
)

const (
	// patience is how long a server may be silent.
	patience = 20 * time.Second
	// maxBytes bounds the bytes in flight; past it, connections take turns.
	// Otherwise 10,000 large messages would measure the kernel short of memory.
	maxBytes = 16 << 20
	// maxDials keeps new connections within a listener's backlog.
	maxDials = 128
	// offsets is the number of different messages.
	offsets = 4093
)

// A Generator holds the connections to one server. One goroutine uses it.
type Generator struct {
	job      Job
	addr     unix.SockaddrInet4
	tls      *tls.Config
	upstream int // the listener that a proxy dials
	epoll    int
	events   []unix.EpollEvent
	scratch  []byte
	noise    []byte // messages are cut from it
	messages int    // cut so far
	framed   []framedMessage

	conns      []*conn    // by the id in their events
	free       chan *conn // those with no request in flight, oldest first
	publishers []*conn    // the last of conns
	pending    int        // replies awaited
	latency    *hdrhistogram.Histogram
}

// Open connects to the server and makes one request on each connection. Only a
// proxy job uses upstream, a listening socket.
func Open(job Job, upstream int) (*Generator, error) {
	addr, err := netip.ParseAddrPort(job.Addr)
	if err != nil {
		return nil, err
	}
	g := &Generator{
		job:      job,
		addr:     unix.SockaddrInet4{Addr: addr.Addr().As4(), Port: int(addr.Port())},
		upstream: upstream,
		events:   make([]unix.EpollEvent, 256),
		scratch:  make([]byte, 256<<10),
		noise:    make([]byte, job.Size+offsets),
		free:     make(chan *conn, job.Conns),
		latency:  hdrhistogram.New(1, int64(time.Hour), 3),
	}
	_, _ = rand.Read(g.noise) // never fails
	if job.Protocol == WSEcho || job.Protocol.Gateway() {
		g.prepareFrames()
	}
	if g.epoll, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
		return nil, err
	}
	if job.Protocol.Secure() {
		if g.tls, err = trust(job.Cert); err != nil {
			return nil, err
		}
	}
	for range job.Conns {
		g.free <- g.newConn()
	}
	_, err = g.drive(min(g.window(), maxDials), Round{}, func(started int, _ time.Duration) bool { return started < job.Conns })
	if err == nil && (job.Protocol == Publish || job.Protocol.Gateway()) {
		err = g.addPublishers()
	}
	if err == nil && job.Protocol.Gateway() {
		// An idle subscriber has then had a message in each direction.
		_, err = g.Run(Round{})
	}
	return g, err
}

func (g *Generator) addPublishers() error {
	for range max(1, g.job.InFlight) {
		c := g.newConn()
		g.publishers = append(g.publishers, c)
		if err := g.dial(c); err != nil {
			return err
		}
	}
	return nil
}

// Run applies one round of load.
func (g *Generator) Run(r Round) (Result, error) {
	g.latency.Reset()
	more := func(started int, now time.Duration) bool { return started == 0 || now < r.Duration }
	if r.Rate > 0 {
		// A server that falls behind still gets every request.
		more = func(started int, _ time.Duration) bool { return float64(started) < r.Rate*r.Duration.Seconds() }
	}
	res, err := g.drive(g.window(), r, more)
	quantile := func(q float64) time.Duration { return time.Duration(g.latency.ValueAtQuantile(q)) }
	res.P50, res.P99, res.P999 = quantile(50), quantile(99), quantile(99.9)
	switch g.job.Protocol {
	case KV, KVTLS:
		res.Requests *= Depth
	case Publish, Gateway, GatewayTLS:
		res.Requests *= g.job.Conns * len(g.publishers)
	}
	return res, err
}

// window is the most requests in flight.
func (g *Generator) window() int {
	switch {
	case g.publishers != nil:
		return 1
	case g.job.Protocol == UDP:
		// They must all fit the server's receive buffer, or some are dropped.
		return min(g.job.Conns, max(1, (100<<10)/(g.job.Size+1024)))
	}
	return min(g.job.Conns, max(1, maxBytes/g.job.Size))
}

// drive starts requests while more says so, and returns when all are answered.
// It spins instead of sleeping: that keeps a fixed rate exact, and spares the
// server the cost of waking the generator.
func (g *Generator) drive(window int, r Round, more func(started int, now time.Duration) bool) (Result, error) {
	var (
		res        Result
		begin      = time.Now()
		now, heard time.Duration
	)
	start := func() error {
		for g.pending < window && more(res.Requests, now) {
			var due time.Duration
			if r.Rate > 0 {
				if due = time.Duration(float64(res.Requests) / r.Rate * 1e9); due > now {
					break
				}
			}
			res.Requests++
			if err := g.request(due); err != nil {
				return err
			}
		}
		return nil
	}
	for g.pending > 0 || more(res.Requests, now) {
		before := res.Requests
		if err := start(); err != nil {
			return res, err
		}
		ready, err := rawio.Wait(g.epoll, g.events, 0)
		if err != nil && err != unix.EINTR {
			return res, err
		}
		for _, ev := range ready {
			c := g.conns[ev.Fd]
			if answered, err := g.handle(c, ev.Events); err != nil {
				return res, err
			} else if !answered {
				continue
			}
			if r.Rate > 0 && c.due >= r.LeadIn {
				if err := g.latency.RecordValue(int64(time.Since(begin) - c.due)); err != nil {
					return res, err
				}
			}
			g.release(c)
			if err := start(); err != nil {
				return res, err
			}
		}
		last := now
		now = time.Since(begin)
		if len(ready) > 0 || res.Requests > before {
			heard = now
		} else if res.Idle += now - last; now-heard > patience {
			return res, fmt.Errorf("%d replies are missing after %v of silence", g.pending, patience)
		}
	}
	res.Elapsed = now
	return res, nil
}

// handle moves c's bytes, and reports whether that completed its reply.
func (g *Generator) handle(c *conn, ready uint32) (answered bool, err error) {
	if ready&(unix.EPOLLHUP|unix.EPOLLERR) != 0 || ready&unix.EPOLLRDHUP != 0 && !c.closing() {
		return false, errors.New("the server refused or closed a connection")
	}
	if err := c.flush(); err != nil {
		return false, err
	}
	awaited := c.waiting()
	for c.readable = ready&unix.EPOLLIN != 0; ; {
		n, err := c.receive(g.scratch)
		if err := c.check(g.scratch[:n]); err != nil {
			return false, err
		}
		if err == unix.EAGAIN {
			return awaited && !c.waiting(), nil
		} else if err != nil {
			return false, err
		}
	}
}

// release frees a connection whose reply is complete.
func (g *Generator) release(c *conn) {
	g.pending--
	if g.job.Churn {
		rawio.Close(c.fd)
		c.fd, c.web = -1, nil
	}
	if g.job.Protocol == GatewayTLS && len(c.unsent) == 0 {
		// Subscribers seldom send, and the buffers of 10,000 would add up.
		c.unsent, c.tls.NetConn().(*wire).buf = nil, nil
	}
	if g.publishers == nil {
		g.free <- c
	}
}
