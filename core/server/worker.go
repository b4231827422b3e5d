package server

import (
	"fmt"
	"sync/atomic"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/shutdown"
	"github.com/rouse-rt/rouse/core/netio"
)

// A Worker is one of a server's executors.
type Worker struct {
	server   *Server
	index    int
	ex       *core.Executor
	conns    atomic.Int64 // whose handlers have not ended
	shutdown *shutdown.State
	stopping core.Shared[core.Void] // the turn of the tasks that are no connection's

	// Executor only.
	turns   map[*netio.Conn]*turn // nil until the connections line up to stop
	line    shutdown.Line
	polling *turn // of the connection whose handler is being polled
	visits  int64 // by the shutdown, to see whether it is idle
}

// Index numbers the workers from 0.
func (w *Worker) Index() int { return w.index }

// Executor returns the worker's executor. The server waits for tasks spawned on
// it as it does for handlers; see [Worker.Background] for others.
func (w *Worker) Executor() *core.Executor { return w.ex }

// Stopping returns a future that finishes when it is time to say goodbye: the
// server is stopping, HTTP requests have been answered, and what was published has
// been delivered. In a handler's own task it also waits for that connection's turn;
// see [WithDrain]. In other tasks, a handler's children too, it finishes with the
// first turn. Any number of tasks may await it, any number of times.
func (w *Worker) Stopping() StoppingFuture { return StoppingFuture{w} }

// StoppingFuture is the future of [Worker.Stopping].
type StoppingFuture struct{ w *Worker }

// Poll implements [core.Future].
func (f StoppingFuture) Poll(cx *core.Context) (core.Void, error) {
	switch w := f.w; {
	case cx.Executor() != w.ex:
	case w.polling != nil:
		return w.polling.Poll(cx)
	case w.turns == nil && cx.Waker() == core.Waker(cx.Task()):
		// stop wakes all of the worker's own tasks, which saves each a place in a list.
		return core.Void{}, core.ErrPending
	}
	return f.w.stopping.Poll(cx)
}

// Background runs f beside the worker's handlers, as a hub or a cache that serves
// them. It goes on while they drain, and is cancelled when the server's last other
// task has ended, as are the children that it starts in a future.Group. If it fails,
// the server stops. Call it on the worker's executor: in a set-up function or a handler.
func (w *Worker) Background(f core.Future[core.Void]) {
	w.shutdown.AddBackground()
	core.Spawn(w.ex, &background{w, f})
}

type background struct {
	w *Worker
	f core.Future[core.Void]
}

func (b *background) Poll(cx *core.Context) (core.Void, error) {
	_, err := shutdown.PollInBackground(b.w.shutdown, cx, b.f)
	if err == core.ErrPending {
		return core.Void{}, err
	}
	if b.w.shutdown.BackgroundTasks--; err != nil {
		b.w.server.failOn(fmt.Errorf("server: background task %s: %w", b.TaskName(), err))
	}
	return core.Void{}, nil
}

// Cancel comes after a panic, which the executor logs, or as the server stops.
func (b *background) Cancel() {
	b.w.shutdown.BackgroundTasks--
	b.w.server.fail(fmt.Errorf("server: background task %s was cut short", b.TaskName()))
	core.Cancel(b.f)
}

func (b *background) TaskName() string { return core.TaskName(b.f) }
