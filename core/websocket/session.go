package websocket

import (
	"cmp"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/shutdown"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/server"
)

// A session is a server's connection, and the future around its handler's.
type session struct {
	Conn
	worker  *server.Worker
	handler core.Future[core.Void]
}

func (s *session) Poll(cx *core.Context) (core.Void, error) {
	_, err := s.handler.Poll(cx)
	if err != core.ErrPending {
		_ = s.close(closeCode(err)) // the handler's result is what matters
	} else if _, stopping := s.worker.Stopping().Poll(cx); stopping == nil && !s.is(leaving|closeSent) {
		stop := shutdown.Of(s.ex)
		s.leave(cx, min(stop.Grace, time.Until(stop.Deadline))) // HTTP requests may have used a part
	}
	return core.Void{}, err
}

// Cancel comes after a panic, or at the end of a server's grace.
func (s *session) Cancel() {
	defer s.close(InternalError, "") //nolint:errcheck // nobody is left to tell
	if s.is(leaving) {
		defer s.goAway()
	}
	core.Cancel(s.handler)
}

// A greeting stands in for the handler until the first poll. The response and what
// the handler does at once, such as subscribing, happen in that one poll.
type greeting struct {
	s        *session
	response []byte
	handle   func(*Conn) core.Future[core.Void]
}

func (g *greeting) Poll(cx *core.Context) (core.Void, error) {
	s := g.s
	if err := s.conn.BeginWrite(cx, netio.Wait); err != nil {
		return core.Void{}, err
	}
	if err := cmp.Or(s.put(cx, g.response), s.conn.EndWrite(cx)); err != nil {
		return core.Void{}, err
	}
	s.startHeartbeat(cx)
	s.handler = g.handle(&s.Conn)
	return s.handler.Poll(cx)
}
