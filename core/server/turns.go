package server

import (
	"errors"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/internal/shutdown"
	"github.com/rouse-rt/rouse/core/netio"
)

// This file tells each connection when to go.

// giveTurns starts with the HTTP connections, since a request may publish a message
// for the others. Each kind has its share of the drain, which ends at lastTurn.
func (s *Server) giveTurns(lastTurn time.Time) {
	var requests int64
	for _, w := range s.workers {
		requests += int64(w.shutdown.Requests.Len())
	}
	all := max(s.open.Load(), requests, 1)
	othersShare := s.drain / time.Duration(all) * time.Duration(all-requests)
	lastRequestTurn := lastTurn.Add(-othersShare)
	answers := s.onWorkers((*Worker).answerRequests, lastRequestTurn)
	waitUpTo(time.Until(lastRequestTurn.Add(s.grace/2)), answers...) // a response may never end

	// A slow request takes from the others' grace. Taken from their share, it would
	// send them all away at once.
	s.onWorkers((*Worker).sayGoodbye, time.Now().Add(max(time.Until(lastTurn), othersShare)))
}

// onWorkers starts a step on each worker. No wait of a step fails but by its deadline.
func (s *Server) onWorkers(step func(*Worker, *core.Co, time.Time), lastTurn time.Time) (tasks []*core.JoinHandle[core.Void]) {
	for _, w := range s.workers {
		tasks = append(tasks, core.Spawn(w.ex, core.AsyncVoid(func(co *core.Co) error { step(w, co, lastTurn); return nil })))
	}
	return tasks
}

func (w *Worker) answerRequests(co *core.Co, lastTurn time.Time) {
	w.spread(co, &w.shutdown.Requests, lastTurn)
	_ = core.Do(co, w.shutdown.Requests.Empty())
}

func (w *Worker) sayGoodbye(co *core.Co, lastTurn time.Time) {
	// Each session joins the line at its next poll. This task is woken too, and so
	// is behind them all only after a second yield.
	w.turns = map[*netio.Conn]*turn{}
	co.Context().WakeAll()
	for range 2 {
		_ = core.Do(co, core.Yield(co.Context()))
	}
	_ = core.Do(co, w.shutdown.Delivered())
	w.stopping.Complete(core.Void{}, nil)
	w.spread(co, &w.line, lastTurn)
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
