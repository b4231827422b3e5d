package unawaited

import (
	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/stream"
	"github.com/rouse-rt/rouse/core/tasksync"
)

var kept []core.Future[core.Void]

func dropped(s *stream.Stream, mu *tasksync.Mutex, g *future.Group[int]) {
	core.Sleep(1)   // want `the future of core.Sleep is never awaited`
	s.WriteAll(nil) // want `never awaited`
	_ = mu.Lock()   // want `never awaited`
	defer g.Join()  // want `never awaited`
	go made()       // want `never awaited`
}

func made() core.Future[core.Void] {
	kept = append(kept, core.Sleep(1))
	core.Spawn(nil, core.Sleep(1))
	core.Cancel(core.Sleep(1))
	var _ core.Future[core.Void] = (*core.Timer)(nil)
	return core.Sleep(1)
}

func prepared() *core.Timer {
	t := core.Sleep(1)
	t.Reset(2)
	return t
}

func stored() *core.Timer {
	t := core.Sleep(1)
	kept = append(kept, t)
	return t
}

func throughHelpers(h *stream.Handshake) {
	polled := func(t *core.Timer) *core.Timer {
		t.Poll(nil)
		return t
	}
	polled(core.Sleep(1))
	stored()
	h.WithTimeout(1)
	prepared() // want `the future of prepared is never awaited`
}
