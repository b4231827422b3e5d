package core_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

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
