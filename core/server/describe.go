package server

import "github.com/rouse-rt/rouse/core"

// These methods say what each future waits for, in a task dump.

func (s *session[F]) Describe(d *core.Description) {
	switch {
	case s.ended:
		closing{}.Describe(d)
	case s.started.Load():
		core.Describe(d, s.future)
	}
}

func (s *screened[F]) Describe(d *core.Description) {
	if s.reading != nil {
		core.Describe(d, s.reading)
	} else {
		s.session.Describe(d)
	}
}

func (b *background) Describe(d *core.Description) { core.Describe(d, b.f) }

func (*headerFuture) Describe(d *core.Description) { d.Add("the read of a connection's header") }

func (closing) Describe(d *core.Description) { d.Add("a connection to close, after its handler") }

func (a *acceptor) Describe(d *core.Description) {
	switch {
	case a.server.full():
		d.Add("room under the server's limit on connections")
	case a.backoff > 0:
		d.Add("a pause after the server failed to accept")
	default:
		d.Add("a connection for the server to accept")
	}
}

// Describe implements [core.Describer].
func (StoppingFuture) Describe(d *core.Description) { d.Add("the server to stop") }

func (idle) Describe(d *core.Description) { d.Add("a stopping worker's other tasks to end") }

// keepRunning is an executor's main task. Unlike future.Never, it does not look
// forgotten in a dump.
type keepRunning struct{}

func (keepRunning) Poll(cx *core.Context) (core.Void, error) {
	cx.Waker() // Close wakes it
	return core.Void{}, core.ErrPending
}

func (keepRunning) Describe(d *core.Description) { d.Add("the server to close this worker") }
