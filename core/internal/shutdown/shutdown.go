// Package shutdown is what a server's worker has to know of its tasks in order to
// stop: which of them answer requests, which deliver messages, and which it need
// not wait for. Package server reads it, and the packages that start such tasks
// write it.
package shutdown

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/rouse-rt/rouse/core"
)

// A State belongs to one worker.
type State struct {
	// Requests has the connections that net/http serves. They are stopped first,
	// since a request may have a message for the others.
	Requests Line
	Grace    time.Duration // the server's
	Deadline time.Time     // of the whole stop; set before any turn

	// Executor only.
	BackgroundTasks  int64 // that the stop does not wait for
	BackgroundSpawns int64 // of those, ever
	InBackground     bool  // one of those is being polled

	mu         sync.Mutex
	deliveries *Deliveries // those begun since the last call of Delivered
}

var states sync.Map // from *core.Executor to *State

// Add gives ex a State, until Remove.
func Add(ex *core.Executor, grace time.Duration) *State {
	s := &State{Grace: grace, deliveries: newDeliveries()}
	states.Store(ex, s)
	return s
}

// Remove follows the executor's Close.
func Remove(ex *core.Executor) { states.Delete(ex) }

// Of returns nil unless ex is a server's worker.
func Of(ex *core.Executor) *State {
	value, _ := states.Load(ex)
	s, _ := value.(*State)
	return s
}

// AddBackground counts a background task that is about to be spawned.
func (s *State) AddBackground() {
	s.BackgroundTasks++
	s.BackgroundSpawns++
}

// PollInBackground polls the future of a background task.
func PollInBackground[T any](s *State, cx *core.Context, f core.Future[T]) (T, error) {
	s.InBackground = true
	defer func() { s.InBackground = false }()
	return f.Poll(cx)
}

// Deliveries counts messages that are on their way to a worker's connections.
type Deliveries struct {
	open atomic.Int64
	done core.Shared[core.Void]
	next *Deliveries // waits for these too
}

func newDeliveries() *Deliveries {
	d := new(Deliveries)
	d.open.Store(1) // for the State, while more can be added
	return d
}

// BeginDelivery holds goodbyes back until the result's End. It is safe from any
// goroutine, and accepts nil.
func (s *State) BeginDelivery() *Deliveries {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.deliveries.open.Add(1)
	return s.deliveries
}

// End ends one delivery. It accepts nil.
func (d *Deliveries) End() {
	if d != nil && d.open.Add(-1) == 0 {
		d.done.Complete(core.Void{}, nil)
		d.next.End()
	}
}

// Delivered returns a future for the end of the deliveries that have begun so far.
// Later ones do not hold it up, so steady traffic cannot.
func (s *State) Delivered() core.Future[core.Void] {
	s.mu.Lock()
	defer s.mu.Unlock()
	begun := s.deliveries
	s.deliveries = newDeliveries()
	s.deliveries.open.Add(1)
	begun.next = s.deliveries
	begun.End()
	return &begun.done
}
