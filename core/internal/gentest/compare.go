package gentest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rouse-rt/rouse/core"
)

// maxTrials bounds how many polls, and how many effects, are tried in turn.
const maxTrials = 60

// A plan says what happens to one run.
type plan struct {
	polls   int  // the future is cancelled after so many, unless negative
	faultAt int  // the effect of this number panics, unless 0
	exits   bool // or calls runtime.Goexit
}

// Compare runs body as a coroutine and the generated future for it, and returns
// the first difference in their effects, results or panics. It runs them to the
// end, cancels them at each wait, and makes each effect panic and exit in turn,
// also those of cancelling.
func Compare[T any, F core.Future[T]](body func(*core.Co, *Env) (T, error), generated func(*Env) F) error {
	return compare(func(e *Env) core.Future[T] {
		return core.Async(func(co *core.Co) (T, error) { return body(co, e) })
	}, func(e *Env) core.Future[T] { return generated(e) })
}

// CompareVoid is [Compare] for a body that returns only an error.
func CompareVoid[F core.Future[core.Void]](body func(*core.Co, *Env) error, generated func(*Env) F) error {
	return Compare(func(co *core.Co, e *Env) (core.Void, error) { return core.Void{}, body(co, e) }, generated)
}

func compare[T any](coroutine, generated func(*Env) core.Future[T]) error {
	ex := core.NewExecutor()
	defer ex.Close()
	_, err := core.BlockOn(ex, core.PollFunc[core.Void](func(cx *core.Context) (_ core.Void, err error) {
		try := func(p plan) (effects, polls int) {
			want, polls := run(cx, p, coroutine)
			if got, _ := run(cx, p, generated); err == nil && !slices.Equal(got.trace, want.trace) {
				err = difference(p, want.trace, got.trace)
			}
			return want.effect, polls
		}
		effects, polls := try(plan{polls: -1})
		for _, n := range spread(effects) {
			try(plan{polls: -1, faultAt: n + 1})
			try(plan{polls: -1, faultAt: n + 1, exits: true})
		}
		for _, n := range spread(polls) {
			effects, _ := try(plan{polls: n})
			for at := max(effects-4, 1); at <= effects; at++ {
				try(plan{polls: n, faultAt: at})
			}
		}
		return core.Void{}, err
	}))
	return err
}

// spread returns 0 to n-1, or an even sample of them.
func spread(n int) (list []int) {
	for i := range min(n, maxTrials) {
		list = append(list, i*n/min(n, maxTrials))
	}
	return list
}

// run stands in for an executor: a future that has not given a result gets Cancel.
func run[T any](cx *core.Context, p plan, start func(*Env) core.Future[T]) (e *Env, polls int) {
	e = &Env{plan: p}
	f, finished := start(e), false
	escape := contain(func() {
		for ; !finished && polls != p.polls; polls++ {
			v, err := f.Poll(cx)
			finished = err != core.ErrPending
			e.trace = append(e.trace, fmt.Sprintf("Poll returns %#v, %v\n", v, err))
		}
	})
	if !finished {
		// A body with no defers leaves what it awaited to this Cancel, so a
		// panic or exit is recorded after it.
		escape += contain(func() { core.Cancel(f) })
	}
	e.trace = append(e.trace, escape+"end\n")
	e.plan = plan{}
	for _, f := range e.later {
		e.trace = append(e.trace, contain(f))
	}
	return e, polls
}

// contain calls f, and says how it ended if it did not return. An exit goes on
// after a defer has panicked, so it outranks that panic.
func contain(f func()) string {
	done := make(chan string)
	go func() {
		how := "exit\n"
		defer func() { done <- how }()
		how = catch(f)
	}()
	return <-done
}

func catch(f func()) (how string) {
	defer func() {
		if value := recover(); value != nil {
			how = fmt.Sprintf("panic %T %[1]v\n", value)
		}
	}()
	f()
	return ""
}

func difference(p plan, want, got []string) error {
	same := 0
	for same < min(len(want), len(got)) && want[same] == got[same] {
		same++
	}
	excerpt := func(trace []string) string { return strings.Join(trace[same:min(len(trace), same+5)], "") }
	return fmt.Errorf("with %+v, after\n%s\nthe coroutine has\n%s\nbut generated code has\n%s",
		p, strings.Join(want[max(same-8, 0):same], ""), excerpt(want), excerpt(got))
}
