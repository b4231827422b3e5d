package core_test

import (
	"errors"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
)

func TestCancelRunsDefersAndNothingElse(t *testing.T) {
	var trace []string
	awaited, refused := &probe{cancel: func() { trace = append(trace, "awaited") }}, &probe{}
	run(t, func(co *core.Co) error {
		h := core.Spawn(co.Context(), core.AsyncVoid(func(co *core.Co) error {
			defer func() {
				trace = append(trace, "defer")
				assert.Nil(t, recover())
				assert.Equal(t, core.ErrCanceled, core.Do(co, refused))
				core.Spawn(co.Context(), core.AsyncVoid(func(*core.Co) error {
					trace = append(trace, "spawned")
					return nil
				}))
			}()
			err := core.Do(co, awaited)
			trace = append(trace, "after the await")
			return err
		}))
		yield(co)
		h.Abort()
		assert.Equal(t, core.ErrCanceled, core.Do(co, h))
		return nil
	})
	assert.Equal(t, []string{"awaited", "defer", "spawned"}, trace)
	assert.Equal(t, [2]int{0, 1}, [2]int{refused.polls, refused.cancels})
}

func TestBodyThatNeverStartedDoesNotRun(t *testing.T) {
	run(t, func(co *core.Co) error {
		f := core.AsyncVoid(func(*core.Co) error { panic("ran") })
		f.Cancel()
		assert.ErrorContains(t, core.Do(co, f), "after it ended")
		return nil
	})
}

func TestAwaitWorksInADeferOfABodyThatReturns(t *testing.T) {
	p := endsAt(1)
	run(t, func(co *core.Co) (err error) {
		defer func() {
			yield(co)
			err = core.Do(co, p)
		}()
		return nil
	})
	assert.Equal(t, 1, p.polls)
}

func TestOuterBodyRecoversTheOriginalValue(t *testing.T) {
	run(t, func(co *core.Co) error {
		assert.PanicsWithValue(t, "inner", func() {
			_ = core.Do(co, core.AsyncVoid(func(*core.Co) error { panic("inner") }))
		})
		yield(co)
		return nil
	})
}

func TestAwaitOnAnotherBodysCoPanics(t *testing.T) {
	run(t, func(outer *core.Co) error {
		misuse := func(*core.Co) error { return core.Do(outer, endsAt(1)) }
		assert.ErrorContains(t, core.Do(outer, core.Spawn(outer.Context(), core.AsyncVoid(misuse))), "another body")
		assert.Panics(t, func() { _ = core.Do(outer, core.AsyncVoid(misuse)) })
		return nil
	})
}

// abort runs body as a task until it waits, aborts it, and returns its error.
func abort(t *testing.T, body func(co *core.Co) error) (err error) {
	run(t, func(co *core.Co) error {
		h := core.Spawn(co.Context(), core.AsyncVoid(body))
		yield(co)
		h.Abort()
		err = core.Do(co, h)
		return nil
	})
	return err
}

func TestErrTellsADeferOfCancellation(t *testing.T) {
	var seen []error
	helper := func(co *core.Co) {
		defer func() { seen = append(seen, co.Err()) }()
	}
	assert.Equal(t, core.ErrCanceled, abort(t, func(co *core.Co) error {
		defer helper(co)
		helper(co)
		return core.Do(co, &probe{})
	}))
	assert.Equal(t, []error{nil, core.ErrCanceled}, seen)
}

func TestFaultOutlivesCancellation(t *testing.T) {
	wait := func(co *core.Co) { _ = core.Do(co, &probe{}) }
	var waitBelow func(co *core.Co, frames int)
	waitBelow = func(co *core.Co, frames int) {
		if frames == 0 {
			wait(co)
		} else {
			waitBelow(co, frames-1)
		}
	}
	for name, c := range map[string]struct {
		body  func(co *core.Co)
		value any
	}{
		"panic, then a defer waits":        {func(co *core.Co) { defer wait(co); explode("boom") }, "boom"},
		"panic, then two defers wait":      {func(co *core.Co) { defer wait(co); defer wait(co); explode("boom") }, "boom"},
		"panic, then a deep defer waits":   {func(co *core.Co) { defer waitBelow(co, 200); explode("boom") }, "boom"},
		"Goexit, then a defer waits":       {func(co *core.Co) { defer wait(co); explode(nil) }, nil},
		"Goexit, then a defer panics":      {func(*core.Co) { defer explode("boom"); runtime.Goexit() }, "boom"},
		"cancelled, panic, a defer awaits": {func(co *core.Co) { defer wait(co); defer explode("boom"); wait(co) }, "boom"},
	} {
		body := func(co *core.Co) error { c.body(co); return nil }
		nested := func(co *core.Co) error { return core.Do(co, core.AsyncVoid(body)) }
		check := func(t *testing.T, err error) {
			fault, ok := errors.AsType[*core.PanicError](err)
			require.True(t, ok, "got %v", err)
			assert.Equal(t, c.value, fault.Value)
			assert.Contains(t, string(fault.Stack), "core_test.explode")
		}
		t.Run(name, func(t *testing.T) { check(t, abort(t, body)) })
		if c.value != nil { // the outer body cannot tell a Goexit from its own cancellation
			t.Run(name+", nested", func(t *testing.T) { check(t, abort(t, nested)) })
		}
	}
}

func TestCancelledBodyThatRecoversEndsAtItsNextAwait(t *testing.T) {
	var trace []any
	assert.Equal(t, core.ErrCanceled, abort(t, func(co *core.Co) error {
		defer func() { trace = append(trace, "defer") }()
		func() {
			defer func() { trace = append(trace, recover(), core.Do(co, &probe{})) }()
			panic("boom")
		}()
		_ = core.Do(co, endsAt(1))
		trace = append(trace, "after the next await")
		return nil
	}))
	assert.Equal(t, []any{"boom", core.ErrCanceled, "defer"}, trace)
}
