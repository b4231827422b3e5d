package core_test

import (
	"errors"
	"io"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
)

//go:noinline
func explode(value any) {
	if value == nil {
		runtime.Goexit()
	}
	panic(value)
}

func TestFaultEndsOnlyItsTask(t *testing.T) {
	type build func(value any, freed *int) core.Future[int]
	inPoll := func(value any, freed *int) core.Future[int] {
		return &probe{
			poll:   func(*probe, *core.Context) (int, error) { explode(value); return 0, nil },
			cancel: func() { *freed++ },
		}
	}
	inBody := func(value any, freed *int) core.Future[int] {
		return core.Async(func(*core.Co) (int, error) {
			defer func() { *freed++ }()
			explode(value)
			return 0, nil
		})
	}
	nested := func(inner build) build {
		return func(value any, freed *int) core.Future[int] {
			return core.Async(func(co *core.Co) (int, error) { return core.Await(co, inner(value, freed)) })
		}
	}
	inCancel := func(value any, freed *int) core.Future[int] {
		return &probe{cancel: func() { *freed++; explode(value) }}
	}
	places := map[string]build{
		"Poll": inPoll, "body": inBody, "awaited Poll": nested(inPoll), "nested body": nested(nested(inBody)),
		"Cancel": inCancel,
		"Poll and Cancel": func(value any, freed *int) core.Future[int] {
			p := inPoll(value, freed).(*probe)
			p.cancel = func() { *freed++; panic("second") }
			return p
		},
	}
	// A Goexit during a cancellation is not told from the cancellation's own.
	panicsOnly := map[string]build{
		"awaited Cancel": nested(inCancel),
		"defer": func(value any, freed *int) core.Future[int] {
			return core.Async(func(co *core.Co) (int, error) {
				defer func() { *freed++ }()
				defer explode(value)
				return core.Await(co, &probe{})
			})
		},
	}
	check := func(t *testing.T, f build, value any) {
		ex, log := newExecutor(t)
		freed := 0
		_, err := core.BlockOn(ex, core.AsyncVoid(func(co *core.Co) error {
			faulty := core.Spawn(co.Context(), f(value, &freed))
			bystander := core.Spawn(co.Context(), endsAt(1))
			yield(co)
			faulty.Abort()
			fault, ok := errors.AsType[*core.PanicError](core.Do(co, faulty))
			if assert.True(t, ok) {
				assert.Equal(t, value, fault.Value)
				assert.Contains(t, string(fault.Stack), "core_test.explode")
			}
			return core.Do(co, bystander)
		}))
		require.NoError(t, err)
		assert.Equal(t, 1, freed)
		assert.Contains(t, log.String(), "core_test.explode")
	}
	for name, f := range places {
		t.Run("panic in "+name, func(t *testing.T) { check(t, f, "boom") })
		t.Run("slice panic in "+name, func(t *testing.T) { check(t, f, []int{1}) })
		t.Run("Goexit in "+name, func(t *testing.T) { check(t, f, nil) })
	}
	for name, f := range panicsOnly {
		t.Run("panic in "+name, func(t *testing.T) { check(t, f, "boom") })
	}
}

func TestNilFutureFailsItsTask(t *testing.T) {
	ex, log := newExecutor(t)
	_, err := core.BlockOn(ex, (*core.Coroutine[int])(nil))
	assert.ErrorContains(t, err, "nil pointer")
	assert.Contains(t, log.String(), "core.Coroutine[int]")
}

func TestPanicWithAnErrorUnwraps(t *testing.T) {
	ex, _ := newExecutor(t)
	_, err := core.BlockOn(ex, core.AsyncVoid(func(*core.Co) error { panic(io.EOF) }))
	assert.ErrorIs(t, err, io.EOF)
	_, err = core.BlockOn(ex, core.AsyncVoid(func(*core.Co) error { panic(core.ErrPending) }))
	assert.IsType(t, &core.PanicError{}, err)
}
