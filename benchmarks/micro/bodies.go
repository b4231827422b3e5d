package micro

//go:generate go run github.com/rouse-rt/rouse/core/cmd/asyncgen

import (
	"time"

	"github.com/rouse-rt/rouse/core"
)

type (
	handle = core.JoinHandle[core.Void]
	signal = core.Shared[core.Void]
)

// A tally counts the operations of tasks that repeat one until it stops.
type tally struct {
	ops     int
	stopped bool
}

func (t *tally) again() bool {
	t.ops++
	return !t.stopped
}

// A chain has each task spawn the next.
type chain struct {
	left int
	link func(core.Spawner, *chain) *handle
}

func (c *chain) extend(cx *core.Context) {
	if c.left--; c.left > 0 {
		c.link(cx, c)
	}
}

// The functions below are the coroutine style and, compiled, the generated one.

//rouse:future
func nothing(*core.Co) error { return nil }

//rouse:future
func link(co *core.Co, c *chain) error {
	c.extend(co.Context())
	return nil
}

//rouse:future
func yielder(co *core.Co, t *tally) error {
	for t.again() {
		if err := core.Do(co, core.Yield(co.Context())); err != nil {
			return err
		}
	}
	return nil
}

//rouse:future
func sleeper(co *core.Co, t *tally, d time.Duration) error {
	for t.again() {
		if err := core.Do(co, core.Sleep(d)); err != nil {
			return err
		}
	}
	return nil
}

//rouse:future
func waiter(co *core.Co, s *signal) error {
	return core.Do(co, s)
}
