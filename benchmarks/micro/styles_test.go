//go:build unix

package micro

import (
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/tasksync"
)

// A style spawns each kind of task, written one way.
type style struct {
	name    string
	nothing func(core.Spawner) *handle
	link    func(core.Spawner, *chain) *handle
	yielder func(core.Spawner, *tally) *handle
	sleeper func(core.Spawner, *tally, time.Duration) *handle
	waiter  func(core.Spawner, *signal) *handle
	relay   func(on core.Spawner, in, out *tasksync.Chan[int]) *handle
}

var styles = []style{{
	name:    "hand",
	nothing: func(on core.Spawner) *handle { return core.Spawn(on, handNothing{}) },
	link:    func(on core.Spawner, c *chain) *handle { return core.Spawn(on, handLink{c}) },
	yielder: func(on core.Spawner, t *tally) *handle { return core.Spawn(on, handYielder{t}) },
	sleeper: func(on core.Spawner, t *tally, d time.Duration) *handle {
		return core.Spawn(on, &handSleeper{tally: t, d: d})
	},
	waiter: func(on core.Spawner, s *signal) *handle { return core.Spawn(on, s) },
	relay:  spawnHandRelay,
}, {
	name:    "coro",
	nothing: func(on core.Spawner) *handle { return core.Spawn(on, core.AsyncVoid(nothing)) },
	link: func(on core.Spawner, c *chain) *handle {
		return core.Spawn(on, core.AsyncVoid(func(co *core.Co) error { return link(co, c) }))
	},
	yielder: func(on core.Spawner, t *tally) *handle {
		return core.Spawn(on, core.AsyncVoid(func(co *core.Co) error { return yielder(co, t) }))
	},
	sleeper: func(on core.Spawner, t *tally, d time.Duration) *handle {
		return core.Spawn(on, core.AsyncVoid(func(co *core.Co) error { return sleeper(co, t, d) }))
	},
	waiter: func(on core.Spawner, s *signal) *handle {
		return core.Spawn(on, core.AsyncVoid(func(co *core.Co) error { return waiter(co, s) }))
	},
	relay: spawnCoroRelay,
}, {
	name:    "gen",
	nothing: func(on core.Spawner) *handle { return core.Spawn(on, nothingFuture()) },
	link:    func(on core.Spawner, c *chain) *handle { return core.Spawn(on, linkFuture(c)) },
	yielder: func(on core.Spawner, t *tally) *handle { return core.Spawn(on, yielderFuture(t)) },
	sleeper: func(on core.Spawner, t *tally, d time.Duration) *handle { return core.Spawn(on, sleeperFuture(t, d)) },
	waiter:  func(on core.Spawner, s *signal) *handle { return core.Spawn(on, waiterFuture(s)) },
	relay: func(on core.Spawner, in, out *tasksync.Chan[int]) *handle {
		return core.Spawn(on, relayFuture(in, out))
	},
}}

type handNothing struct{}

func (handNothing) Poll(*core.Context) (core.Void, error) { return core.Void{}, nil }

type handLink struct{ *chain }

func (l handLink) Poll(cx *core.Context) (core.Void, error) {
	l.extend(cx)
	return core.Void{}, nil
}

type handYielder struct{ *tally }

func (y handYielder) Poll(cx *core.Context) (core.Void, error) {
	if y.again() {
		return core.Yield(cx).Poll(cx)
	}
	return core.Void{}, nil
}

type handSleeper struct {
	core.Timer
	*tally
	d time.Duration
}

func (s *handSleeper) Poll(cx *core.Context) (core.Void, error) {
	for {
		if _, err := s.Timer.Poll(cx); err != nil || !s.again() {
			return core.Void{}, err
		}
		s.Reset(s.d)
	}
}
