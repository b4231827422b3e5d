package gentest

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
)

func TestVariablesMatchCoroutine(t *testing.T) {
	assert.NoError(t, Compare(shadowing, shadowingFuture))
	assert.NoError(t, CompareVoid(awkwardNames, awkwardNamesFuture))
	assert.NoError(t, Compare(captures, capturesFuture))
	assert.NoError(t, CompareVoid(loopVariables, loopVariablesFuture))
	assert.NoError(t, Compare(addresses, addressesFuture))
	assert.NoError(t, Compare(localTypes, localTypesFuture))
	assert.NoError(t, Compare(evaluationOrder, evaluationOrderFuture))
	assert.NoError(t, CompareVoid(declarations, declarationsFuture))
}

var global = 100

//rouse:future
func shadowing(co *core.Co, e *Env) (int, error) {
	x := global
	{
		x, global := x+1, x+2
		x, err := core.Await(co, e.Wait(x))
		e.Log(x, global, err)
		if x := "inner"; core.Do(co, e.Wait(1)) == nil {
			e.Log(x)
		}
	}
	n, err := core.Await(co, e.Wait(7))
	e.Later(func() { e.Log(err) })
	k, err := core.Await(co, e.Wait(3))
	return x + global + n + k, err
}

//rouse:future
func awkwardNames(co *core.Co, e *Env) error {
	m, cx, state, result, waiting, Poll := 1, 2, 3, 4, 5, 6
	len, new, guard, errors := "len", "new", &guard{e, 1}, []int{1}
	for _, append := range errors {
		if true := false; !true {
			defer e.Log(append, true)
		}
		e.Log(core.Do(co, e.Wait(1)), &len != &new)
	}
	e.Log(m, cx, state, result, waiting, Poll, len, new, guard.n, `raw
//line not.go:1
	$text`)
	return nil
}

//rouse:future
func captures(co *core.Co, e *Env) (n int, _ error) {
	fixed, changing := e.Int(1), 0
	add := func() { changing += fixed; n++ }
	e.Later(func() { e.Log(fixed, changing, n) })
	add()
	changing += e.Must(core.Await(co, e.Wait(3)))
	add()
	var fib func(int) int
	fib = func(i int) int {
		if i < 2 {
			return i
		}
		return fib(i-1) + fib(i-2)
	}
	inner := core.Async(func(co *core.Co) (int, error) { return core.Await(co, e.Wait(fib(changing))) })
	return core.Await(co, inner)
}

//rouse:future
func loopVariables(co *core.Co, e *Env) error {
	for i, show := 0, func() {}; i < 5; i, show = i+1, func() { e.Log("post", i) } {
		e.Later(show)
		e.Later(func() { e.Log("i", i) })
		var fresh int
		fresh += e.Must(core.Await(co, e.Wait(1)))
		i += fresh
	}
	var pointers []*int
	for i, v := range []int{5, 6} {
		e.Later(func() { e.Log(i) })
		pointers = append(pointers, &v)
		e.Log(core.Do(co, e.Wait(1)))
	}
	e.Log(*pointers[0], *pointers[1])
	return nil
}

//rouse:future
func addresses(co *core.Co, e *Env) (string, error) {
	var text strings.Builder // panics if it is copied
	var array [4]byte
	var pair struct{ a, b [1]int }
	text.WriteString("a")
	window, p := array[1:], &pair.b[0]
	err := core.Do(co, e.Wait(1))
	window[0], *p = 'b', 7
	order := binary.BigEndian // its type has no name here, and needs none
	fmt.Fprint(&text, order.Uint16(array[:]), pair)
	return text.String(), err
}

type ready[T any] struct{ value T }

func (r ready[T]) Poll(*core.Context) (T, error) { return r.value, nil }

//rouse:future
func localTypes(co *core.Co, e *Env) (any, error) {
	const (
		zero = iota
		size
	)
	type point struct{ x, y int }
	type path = [size + 1]point
	var all path
	p := point{x: zero}
	defer func(p point) { e.Log(p, all) }(p)
	for i := range all {
		p.y, _ = core.Await(co, e.Wait(i))
		all[i], _ = core.Await(co, ready[point]{p})
	}
	return all, nil
}

//rouse:future
func evaluationOrder(co *core.Co, e *Env) (int, error) {
	m, s, ch := map[int]error{}, make([]int, 3), make(chan int, 2)
	s[e.Int(1)], m[e.Int(2)] = core.Await(co, e.Wait(e.Int(7)))
	ch <- e.Must(core.Await(co, e.Wait(3)))
	e.Log(e.Int(4), <-ch, core.Do(co, e.Wait(5)), e.Int(6), len(ch), core.Do(co, e.Wait(14)), e.Int(8))
	s[e.Int(0)] += e.Int(1) * e.Must(core.Await(co, e.Wait(e.Must(core.Await(co, e.Wait(9))))))
	for i := range 4 {
		e.Log(e.Int(i) > 0 && core.Do(co, e.Wait(i+5)) == nil || i < 2 && e.Must(core.Await(co, e.Wait(1))) > i)
	}
	e.Log(s, m, []error{errors.New("x"), core.Do(co, e.Wait(21))})
	return e.Int(1), errors.Join(core.Do(co, e.Wait(7)), core.Do(co, e.Wait(35)))
}

//rouse:future
func declarations(co *core.Co, e *Env) error {
	var (
		a, err       = core.Await(co, e.Wait(7))
		b      int64 = 1 << a
		c, _   any   = err, nil
	)
	var _, _ = core.Await(co, e.Wait(1))
	_, _ = core.Await(co, e.Wait(3))
	_ = core.Do(co, e.Wait(5))
	d, ok := c.(error)
	f := 1.0
	e.Log(core.Do(co, e.Wait(1)), fmt.Sprintf("%T %T %T", b, c, f), a, b, d, ok)
	return nil
}
