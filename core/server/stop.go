package server

import (
	"context"
	"errors"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/shutdown"
)

func (s *Server) stop() (err error) {
	// Closing the executors ends every wait below.
	lastTurn := time.Now().Add(s.drain)
	grace, cancel := context.WithDeadline(context.Background(), lastTurn.Add(s.grace))
	defer cancel()
	closed := make(chan core.Void)
	context.AfterFunc(grace, func() {
		defer close(closed)
		for _, ex := range s.executors {
			err = errors.Join(err, ex.Close())
		}
	})

	s.acceptor.stop(min(s.grace, lastAccepts))
	for _, l := range s.listeners {
		_ = l.Close() // it may be why we are stopping
	}
	for _, w := range s.workers {
		w.shutdown.Deadline, _ = grace.Deadline()
	}
	s.giveTurns(lastTurn)
	s.waitForTasks(grace)
	cancel()
	<-closed
	s.loops.Wait()
	for _, w := range s.workers {
		w.stopping.Complete(core.Void{}, nil) // for other executors, if the worker never got to it
		shutdown.Remove(w.ex)
	}
	return err
}

// lastAccepts bounds the wait for an acceptor whose executor is stuck.
const lastAccepts = time.Second

// waitUpTo waits for tasks to end, whose executors may be stuck.
func waitUpTo(limit time.Duration, tasks ...*core.JoinHandle[core.Void]) {
	ended := make(chan core.Void)
	go func() {
		defer close(ended)
		for _, t := range tasks {
			_, _ = t.Wait() // a closed executor has cancelled it
		}
	}()
	select {
	case <-ended:
	case <-time.After(limit):
	}
}

// waitForTasks waits until no worker has a task but its background ones. They stop
// together because a task of one may spawn on another. Such a task could slip
// between two visits, so the round is repeated until nothing was spawned in it.
func (s *Server) waitForTasks(grace context.Context) {
	for last := int64(-1); grace.Err() == nil; {
		var spawned int64
		for _, w := range s.workers {
			n, _ := core.Spawn(w.ex, idle{w}).Wait() // a closed executor has no tasks
			spawned += n
		}
		if spawned == last {
			return
		}
		last = spawned
	}
}

// idle waits until it is alone with a worker's background tasks and the one that
// keeps the executor running. It gives the number of other tasks ever spawned.
type idle struct{ w *Worker }

func (f idle) Poll(cx *core.Context) (int64, error) {
	stats := cx.WatchTasks()
	if stats.Tasks > f.w.shutdown.BackgroundTasks+2 {
		return 0, core.ErrPending
	}
	f.w.visits++
	return stats.Spawned - f.w.visits - f.w.shutdown.BackgroundSpawns, nil
}
