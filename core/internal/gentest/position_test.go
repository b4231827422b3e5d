package gentest

import (
	"path/filepath"
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
)

type position struct {
	file string
	line int
}

// here returns the position of its caller. A //line directive names no directory.
func here() position {
	_, path, line, _ := runtime.Caller(1)
	return position{filepath.Base(path), line}
}

//rouse:future
func positions(co *core.Co, e *Env) (n int, err error) {
	defer func() {
		e.Log(here())
	}()
	for range 2 {
		e.Log(here(),
			core.Do(co, e.Wait(here().line)),

			here())
		if n++; n > 0 && // a comment
			here().line > 0 {
			defer e.Log(here())
			e.Log(here())
		}
	}
	if n, err = core.Await(co, e.Wait(1)); n == 0 {
		return 1, nil
	}
	return here().line, nil
}

func TestPositionsAreThoseOfTheSource(t *testing.T) {
	assert.NoError(t, Compare(positions, positionsFuture))
}

//rouse:future
func explodes(co *core.Co, p pause) error {
	defer p.Close()
	return core.Do(co, core.PollFunc[int](explode))
}

func explode(*core.Context) (int, error) { panic("boom") }

func TestPanicKeepsItsStackThroughDefers(t *testing.T) {
	defer func() {
		require.Equal(t, "boom", recover())
		assert.Regexp(t, `(?s)gentest\.explode\(.*explodesMachine\)\.Poll\(.*\n.*position_test\.go:`, string(debug.Stack()))
	}()
	_, _ = explodesFuture(pause{}).Poll(nil)
}
