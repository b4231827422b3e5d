package server

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/internal/shutdown"
	"github.com/rouse-rt/rouse/core/netio"
)

// This file is a worker's part of a stop: it tells each connection when to go.

// A schedule is the plan of a stop, which all workers follow.
type schedule struct {
	lastRequestTurn time.Time // HTTP connections have their turns until then
	lastAnswer      time.Time // the others wait for them until then, since a response may never end
	lastTurn        time.Time

	answering atomic.Int64 // workers that still have HTTP connections
	answered  core.Shared[core.Void]
}

// newSchedule gives HTTP connections their share of the time until lastTurn.
func (s *Server) newSchedule(lastTurn time.Time) *schedule {
	requests := 0
	for _, w := range s.workers {
		requests += w.shutdown.Requests.Len()
	}
	share := float64(requests) / float64(max(int(s.open.Load()), requests, 1))
	plan := &schedule{lastTurn: lastTurn}
	plan.lastRequestTurn = lastTurn.Add(-time.Duration((1 - share) * float64(s.drain)))
	plan.lastAnswer = plan.lastRequestTurn.Add(s.grace / 2)
	plan.answering.Store(int64(len(s.workers)))
	return plan
}

// stop answers the requests, delivers what they and others have published, and
// only then has the remaining connections say goodbye. Its waits fail only by
// running out of time, and it goes on regardless.
func (w *Worker) stop(co *core.Co, plan *schedule) {
	requests := &w.shutdown.Requests
	w.spread(co, requests, plan.lastRequestTurn)
	_ = core.Do(co, future.Deadline(plan.lastAnswer, requests.Empty()))
	if plan.answering.Add(-1) == 0 {
		plan.answered.Complete(core.Void{}, nil)
	}
	_ = core.Do(co, future.Deadline(plan.lastAnswer, &plan.answered))

	// Each session joins the line at its next poll. This task is woken too, and so
	// is behind them all only after a second yield.
	w.turns = map[*netio.Conn]*turn{}
	co.Context().WakeAll()
	for range 2 {
		_ = core.Do(co, core.Yield(co.Context()))
	}
	_ = core.Do(co, w.shutdown.Delivered())
	w.stopping.Complete(core.Void{}, nil)
	w.spread(co, &w.line, plan.lastTurn)
}

// spread gives the turns of a line evenly until the given time, each after the
// messages that were published before it.
func (w *Worker) spread(co *core.Co, line *shutdown.Line, until time.Time) {
	defer line.Close()
	next := time.Now()
	gap := func() time.Duration { return until.Sub(next) / time.Duration(max(line.Waiting(), 1)) }
	next = next.Add(gap() / time.Duration(len(w.server.workers)) * time.Duration(w.index)) // out of step with the others
	for line.Waiting() > 0 {
		_ = core.Do(co, future.Deadline(next, line.Empty()))
		due := time.Now()
		_ = core.Do(co, w.shutdown.Delivered())
		for ; line.Waiting() > 0 && !next.After(due); line.Next(co.Context()) {
			next = next.Add(gap())
		}
	}
}

// A turn is what a connection has only while the server stops.
type turn struct {
	shutdown.Turn
	grace *core.Timer // nil until the turn has come
}

var errGraceOver = errors.New("server: the handler's grace is over")

// pollDuringStop polls the handler of c. It gives errGraceOver if that is to be cancelled.
func (w *Worker) pollDuringStop(cx *core.Context, c *netio.Conn, handler core.Future[core.Void]) error {
	t := w.turns[c]
	if t == nil {
		t = new(turn)
		w.turns[c] = t
		w.line.Join(&t.Turn)
	}
	w.polling = t
	defer func() { w.polling = nil }()
	if _, err := handler.Poll(cx); err != core.ErrPending {
		return err
	}
	if _, err := t.Poll(cx); err != nil {
		return err
	}
	if t.grace == nil {
		t.grace = core.Sleep(w.server.grace)
	}
	if _, err := t.grace.Poll(cx); err != nil {
		return err
	}
	return errGraceOver
}

// leaveLine follows the end of c's handler.
func (w *Worker) leaveLine(c *netio.Conn) {
	if t := w.turns[c]; t != nil {
		delete(w.turns, c)
		if t.Leave(); t.grace != nil {
			t.grace.Stop()
		}
	}
}
