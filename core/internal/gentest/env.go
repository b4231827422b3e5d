package gentest

import (
	"fmt"
	"runtime"

	"github.com/rouse-rt/rouse/core"
)

// maxEffects stops a miscompiled loop before it fills memory.
const maxEffects = 1 << 16

// An Env is the world as a function under test sees it. It records each effect,
// and can make one of them go wrong.
type Env struct {
	trace  []string
	plan   plan
	later  []func()
	effect int // how many there have been
}

// Log records an effect.
func (e *Env) Log(args ...any) {
	e.trace = append(e.trace, fmt.Sprintln(args...))
	switch e.effect++; {
	case e.effect > maxEffects:
		runtime.Goexit()
	case e.effect != e.plan.faultAt:
	case e.plan.exits:
		runtime.Goexit()
	default:
		panic(fmt.Errorf("fault %d", e.effect))
	}
}

// Int records an effect and returns n, to show the order of evaluation.
func (e *Env) Int(n int) int {
	e.Log("int", n)
	return n
}

// Must records the result of an await, and returns its value.
func (e *Env) Must(n int, err error) int {
	e.Log("got", n, err)
	return n
}

// Later calls f once the future has ended, to show what a closure has captured.
func (e *Env) Later(f func()) { e.later = append(e.later, f) }

// Wait returns a future of n that is pending once if n is odd or zero, twice if
// it ends in 4, and else not at all. It also fails if n is a multiple of 7.
func (e *Env) Wait(n int) *Step {
	e.Log("make", n)
	s := &Step{env: e, n: n}
	if n%10 == 4 {
		s.waits = 2
	} else if n%2 != 0 || n == 0 {
		s.waits = 1
	}
	return s
}

// A Step is the future of [Env.Wait]. Each call of its methods is an effect.
type Step struct {
	env      *Env
	n, waits int
}

// Poll implements [core.Future].
func (s *Step) Poll(*core.Context) (int, error) {
	s.env.Log("poll", s.n)
	if s.waits--; s.waits >= 0 {
		return 0, core.ErrPending
	}
	if s.n%7 == 0 && s.n != 0 {
		return s.n, fmt.Errorf("failure %d", s.n)
	}
	return s.n, nil
}

// Cancel implements [core.Canceler].
func (s *Step) Cancel() { s.env.Log("cancel", s.n) }

// A ValueStep is a [Step] that is passed by value.
type ValueStep struct{ *Step }

// Value is [Env.Wait] with a future of another type.
func (e *Env) Value(n int) ValueStep { return ValueStep{e.Wait(n)} }
