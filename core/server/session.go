package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"sync/atomic"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/netio"
)

// ErrDone ends a handler normally, for a reason of its own such as a take-over or
// a ban. An error that wraps it is logged only at debug level.
var ErrDone = errors.New("server: done with the connection")

// A handler is what one worker does with one listener's connections.
type handler[F core.Future[core.Void]] struct {
	worker *Worker
	header *header
	handle func(*netio.Conn) F
}

func (h *handler[F]) start(on core.Spawner, c *netio.Conn) {
	if h.header == nil && h.worker.server.maxPerPeer == 0 {
		core.Spawn(on, &session[F]{handler: h, conn: c})
		return
	}
	s := &screened[F]{session: session[F]{handler: h, conn: c}}
	if h.header != nil {
		s.reading = future.Timeout(h.header.timeout, &headerFuture{header: h.header, conn: c})
	}
	core.Spawn(on, s)
}

// A session is the task of one connection, until its descriptor is free. It makes
// the handler's future at its first poll, so that all of the handler runs on the worker.
type session[F core.Future[core.Void]] struct {
	*handler[F]
	conn    *netio.Conn
	future  F
	started atomic.Bool // future is set; read by TaskName
	ended   bool        // it has finished, been cancelled, or will not be made
}

func (s *session[F]) Poll(cx *core.Context) (core.Void, error) { return s.poll(cx, netip.Addr{}) }
func (s *session[F]) Cancel()                                  { s.cancel(netip.Addr{}) }

func (s *session[F]) poll(cx *core.Context, peer netip.Addr) (core.Void, error) {
	if !s.ended {
		if !s.started.Load() {
			_ = s.conn.Claim(cx) // nobody else has it yet
			s.future = s.handle(s.conn)
			s.started.Store(true)
		}
		var err error
		if s.worker.turns == nil {
			_, err = s.future.Poll(cx)
		} else if err = s.worker.pollDuringStop(cx, s.conn, s.future); err == errGraceOver {
			s.cancelHandler()
		}
		if err == core.ErrPending {
			return core.Void{}, err
		} else if !s.ended {
			s.end(err)
		}
	}
	return closing{s.worker.server, s.conn, peer}.Poll(cx)
}

func (s *session[F]) end(err error) {
	s.ended = true
	s.worker.conns.Add(-1)
	s.worker.leaveLine(s.conn)
	if err == nil {
		return
	}
	level, logger := slog.LevelWarn, s.worker.server.logger
	if routine(err, s.conn) {
		level = slog.LevelDebug
	}
	if ctx := context.Background(); logger.Enabled(ctx, level) {
		logger.Log(ctx, level, "server: handler failed", "peer", s.conn.RemoteAddr().String(), "error", core.Final(err))
	}
}

// routine reports whether err is just one of the ways in which c itself ends.
func routine(err error, c *netio.Conn) bool {
	op, described := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, ErrDone):
		return true
	case errors.Is(err, core.ErrWrongExecutor), described && (op.Op == "dial" || op.Op == "listen"):
		return false
	case described && op.Source != nil:
		return sameAddr(op.Source, c.LocalAddr()) && sameAddr(op.Addr, c.RemoteAddr())
	case described && op.Addr != nil:
		return sameAddr(op.Addr, c.LocalAddr())
	case errors.Is(err, os.ErrDeadlineExceeded): // of future.Timeout, say, which names no connection
		return c.Waiting()
	}
	// A TLS alert has no address either.
	return described || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, net.ErrClosed)
}

func sameAddr(a, b net.Addr) bool { return a != nil && b != nil && a.String() == b.String() }

// cancel comes after a panic, or as the executor closes.
func (s *session[F]) cancel(peer netip.Addr) {
	defer core.Spawn(s.worker.ex, closing{s.worker.server, s.conn, peer}) // also if the handler's Cancel panics
	if !s.ended {
		s.cancelHandler()
	}
}

func (s *session[F]) cancelHandler() {
	if s.end(nil); s.started.Load() {
		core.Cancel(s.future)
	}
}

func (s *session[F]) TaskName() string {
	if s.started.Load() {
		return core.TaskName(s.future)
	}
	return core.TaskName(s.handle)
}

// A screened session first reads a header, or asks the cap for each peer, or both.
// It is a type of its own so that other sessions do not pay for its fields.
type screened[F core.Future[core.Void]] struct {
	session[F]
	reading core.Future[core.Void] // the header, until it is read
	peer    netip.Addr             // valid once it is counted
}

func (s *screened[F]) Poll(cx *core.Context) (core.Void, error) {
	if s.reading != nil {
		_, err := s.reading.Poll(cx)
		if err == core.ErrPending {
			return core.Void{}, err
		}
		if s.reading = nil; err != nil {
			s.end(fmt.Errorf("reading the connection's header: %w", err))
		}
	}
	if !s.ended && !s.started.Load() {
		s.admit()
	}
	return s.poll(cx, s.peer)
}

func (s *screened[F]) admit() {
	server, peer := s.worker.server, s.conn.RemoteAddrPort().Addr().Unmap()
	switch {
	case server.maxPerPeer == 0 || !peer.IsValid():
	case server.peers.add(peer, server.maxPerPeer):
		s.peer = peer
	default:
		server.refused.Add(1)
		if server.peers.refusals.due() {
			server.logger.Warn("server: refusing a peer that is at its cap on connections", "peer", peer, "cap", server.maxPerPeer)
		}
		_ = s.conn.Abort() // nothing was written
		s.end(nil)
	}
}

func (s *screened[F]) Cancel() {
	defer s.cancel(s.peer)
	core.Cancel(s.reading)
}

// closing closes a connection, which counts against the caps while it lingers.
type closing struct {
	server *Server
	conn   *netio.Conn
	peer   netip.Addr
}

func (c closing) Poll(cx *core.Context) (core.Void, error) {
	err := c.conn.PollClose(cx)
	if err == nil {
		c.server.leave(c.peer)
	}
	return core.Void{}, err
}

func (c closing) Cancel() {
	_ = c.conn.Close() // the handler may have closed it
	c.server.leave(c.peer)
}
