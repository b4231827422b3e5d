package gentest

import (
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
)

func TestDefersMatchCoroutine(t *testing.T) {
	assert.NoError(t, CompareVoid(deferOperands, deferOperandsFuture))
	assert.NoError(t, CompareVoid(deferMethods, deferMethodsFuture))
	assert.NoError(t, CompareVoid(deferInLoop, deferInLoopFuture))
	assert.NoError(t, Compare(recoverNamed, recoverNamedFuture))
	assert.NoError(t, Compare(recoverUnnamed, recoverUnnamedFuture))
	assert.NoError(t, Compare(panicsInDefers, panicsInDefersFuture))
	assert.NoError(t, CompareVoid(deferNilInterface, deferNilInterfaceFuture))
	assert.NoError(t, CompareVoid(deferNilFunc, deferNilFuncFuture))
	assert.NoError(t, CompareVoid(deferContext, deferContextFuture))
}

func rescue(e *Env, who string) { e.Log(who, "recovers", recover()) }

type guard struct {
	e *Env
	n int
}

func (g guard) byValue()    { g.e.Log("by value", g.n, recover()) }
func (g *guard) byPointer() { g.e.Log("by pointer", g.n, recover()) }

//rouse:future
func deferOperands(co *core.Co, e *Env) error {
	n, list, m := 1, []any{"a", "b"}, map[int]int{1: 1}
	defer func() { e.Log(n, m) }()
	defer delete(m, n)
	defer e.Log("saved", n, n > 0, 1<<n, nil, 2.5)
	defer e.Log(list...)
	defer func(n int, err error) { e.Log(n, err) }(e.Int(2), core.Do(co, e.Wait(7)))
	n, list = 5, nil
	if core.Do(co, e.Wait(1)) == nil {
		defer e.Log("taken", list)
	} else {
		defer e.Log("not taken")
	}
	if inner := e.Int(3); inner > 0 {
		defer func() { e.Log(inner) }()
	}
	defer e.Must(core.Await(co, e.Wait(9)))
	return core.Do(co, e.Wait(3))
}

//rouse:future
func deferMethods(co *core.Co, e *Env) error {
	g := guard{e, 1}
	p := &guard{e, 1}
	outer := struct{ *guard }{p}
	inline := &struct{ guard }{g}
	var i interface{ byPointer() } = p
	defer g.byValue()
	defer g.byPointer()
	defer p.byValue()
	defer p.byPointer()
	defer outer.byPointer()
	defer inline.byPointer()
	defer inline.byValue()
	defer i.byPointer()
	defer (*guard).byPointer(p)
	g.n, p.n, inline.n = 2, 3, 4
	p, outer.guard, i = nil, nil, nil
	return core.Do(co, e.Wait(1))
}

//rouse:future
func deferInLoop(co *core.Co, e *Env) error {
	defer e.Log("first")
	for i := range 3 {
		defer func() { e.Log("closure", i) }()
		if i == 1 {
			defer rescue(e, fmt.Sprint("loop ", i))
		}
		defer e.Log("argument", e.Must(core.Await(co, e.Wait(i))))
	}
	defer e.Log("last")
	return core.Do(co, e.Wait(5))
}

//rouse:future
func recoverNamed(co *core.Co, e *Env) (n int, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("recovered %v", r)
		}
		n *= 10
	}()
	n = 3
	n, err = core.Await(co, e.Wait(7))
	{
		n, err := core.Await(co, e.Wait(5))
		if n == 5 {
			return e.Int(n + 1), err
		}
	}
	return
}

//rouse:future
func recoverUnnamed(co *core.Co, e *Env) (int, error) {
	defer rescue(e, "outer")
	defer e.Log("may panic after the return")
	return core.Await(co, e.Wait(7))
}

//rouse:future
func panicsInDefers(co *core.Co, e *Env) (int, error) {
	defer func() { panic(fmt.Sprint("again: ", recover())) }()
	defer func() {
		func() { e.Log("too deep", recover()) }()
	}()
	defer panic("second")
	e.Log(core.Do(co, e.Wait(1)), recover())
	panic(errors.New("first"))
}

//rouse:future
func deferNilInterface(co *core.Co, e *Env) error {
	var c io.Closer
	defer e.Log("unwinding")
	defer c.Close()
	return core.Do(co, e.Wait(1))
}

//rouse:future
func deferNilFunc(co *core.Co, e *Env) error {
	var f func()
	defer f()
	return core.Do(co, e.Wait(1))
}

//rouse:future
func deferContext(co *core.Co, e *Env) error {
	ex := co.Context().Executor()
	defer func() { e.Log(co.Context().Executor() == ex) }()
	for range 2 {
		defer func() { e.Log(co.Context().Executor() == ex) }()
	}
	return core.Do(co, e.Wait(4))
}
