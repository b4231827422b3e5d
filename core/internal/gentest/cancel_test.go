package gentest

import (
	"errors"
	"log/slog"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
)

func TestErrMatchesCoroutine(t *testing.T) {
	assert.NoError(t, CompareVoid(errOuter, errOuterFuture))
}

//rouse:future
func errOuter(co *core.Co, e *Env) error {
	defer func() { e.Log("outer", co.Err(), recover()) }()
	defer e.Log("at the defer statement", co.Err())
	for range 2 {
		defer func() { e.Log("in a loop", co.Err()) }()
		e.Log(errMiddle(co, e), co.Err())
	}
	return core.Do(co, e.Wait(1))
}

// It has no defer, so after a panic its caller cancels it.
//
//rouse:future
func errMiddle(co *core.Co, e *Env) error {
	e.Log(errInner(co, e, true), co.Err())
	return errInner(co, e, false)
}

//rouse:future
func errInner(co *core.Co, e *Env, recovers bool) error {
	defer func() { e.Log("last", co.Err()) }()
	defer func() {
		if recovers {
			e.Log(recover(), co.Err())
		}
	}()
	defer e.Log("first")
	return core.Do(co, e.Wait(3))
}

//rouse:future
func traced(co *core.Co, p pause, outcome *error) error {
	defer func() { *outcome = co.Err() }()
	return core.Do(co, p)
}

func TestErrIsCanceledOnlyOnCancel(t *testing.T) {
	var outcome error
	f := tracedFuture(pause{new(bool)}, &outcome)
	_, _ = f.Poll(nil)
	f.Cancel()
	assert.Equal(t, core.ErrCanceled, outcome)

	_, err := tracedFuture(pause{new(true)}, &outcome).Poll(nil)
	require.NoError(t, err)
	assert.NoError(t, outcome)
}

//rouse:future
func panicsInDefer(co *core.Co, first func(*core.Context)) error {
	defer panic("boom")
	first(co.Context())
	return core.Do(co, pause{new(bool)})
}

//rouse:future
func callsPanicsInDefer(co *core.Co, first func(*core.Context)) error {
	defer func() {}()
	return panicsInDefer(co, first)
}

func TestPanicOfADeferReachesTheTask(t *testing.T) {
	for name, first := range map[string]func(*core.Context){
		"Goexit": func(*core.Context) { runtime.Goexit() },
		"cancellation": func(cx *core.Context) {
			ex := cx.Executor()
			go func() { _ = ex.Close() }()
		},
	} {
		t.Run(name, func(t *testing.T) {
			ex := core.NewExecutor(core.WithLogger(slog.New(slog.DiscardHandler)))
			defer ex.Close()
			_, err := core.BlockOn(ex, callsPanicsInDeferFuture(first))
			fault, ok := errors.AsType[*core.PanicError](err)
			require.True(t, ok, "got %v", err)
			assert.Equal(t, "boom", fault.Value)
		})
	}
}
