//go:build !race

package core_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
)

type constant int

func (c constant) Poll(*core.Context) (int, error) { return int(c), nil }

func TestAllocations(t *testing.T) {
	run(t, func(co *core.Co) error {
		check := func(name string, want float64, f func()) { assert.Equal(t, want, testing.AllocsPerRun(1000, f), name) }
		check("spawn and join", 1, func() { _ = core.Do(co, core.Spawn(co.Context(), constant(1000))) })
		check("spawn and join a coroutine", 2, func() {
			_ = core.Do(co, core.Spawn(co.Context(), core.AsyncVoid(func(*core.Co) error { return nil })))
		})
		check("yield", 0, func() { yield(co) })

		p, timer := &probe{}, core.Sleep(time.Hour)
		sleeper, waiter := core.Spawn(co.Context(), timer), core.Spawn(co.Context(), p)
		defer sleeper.Abort()
		defer waiter.Abort()
		yield(co)
		check("wake", 0, func() { p.waker.Wake(); yield(co) })
		check("timer reset", 0, func() { timer.Reset(time.Minute); timer.Reset(time.Hour) })
		return nil
	})
}
