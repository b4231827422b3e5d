package gentest

import (
	"errors"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
)

func TestControlFlowMatchesCoroutine(t *testing.T) {
	assert.NoError(t, Compare(noAwait, noAwaitFuture))
	assert.NoError(t, Compare(branches, branchesFuture))
	assert.NoError(t, Compare(labelledLoops, labelledLoopsFuture))
	assert.NoError(t, CompareVoid(ranges, rangesFuture))
	assert.NoError(t, CompareVoid(mapRanges, mapRangesFuture))
	assert.NoError(t, CompareVoid(switches, switchesFuture))
	assert.NoError(t, CompareVoid(typeSwitches, typeSwitchesFuture))
	assert.NoError(t, CompareVoid(selects, selectsFuture))
	assert.NoError(t, Compare(gotos, gotosFuture))
	assert.NoError(t, Compare(iterators, iteratorsFuture))
}

//rouse:future
func noAwait(_ *core.Co, e *Env) (int, error) { return e.Int(1), nil }

//rouse:future
func branches(co *core.Co, e *Env) (int, error) {
	for i := 5; i < 9; i++ {
		if n, err := core.Await(co, e.Wait(i)); err != nil {
			e.Log(err)
		} else if n == 5 {
			e.Log(core.Do(co, e.Value(n+10)))
		} else if err := core.Do(co, e.Wait(n+6)); err != nil {
			return n, err
		}
	}
	return 0, errors.New("not reached")
}

//rouse:future
func labelledLoops(co *core.Co, e *Env) (int, error) {
	total := 0
outer:
	for i := e.Must(core.Await(co, e.Wait(0))); core.Do(co, e.Wait(i)) == nil; i += e.Must(core.Await(co, e.Wait(1))) {
		for j := 0; ; j++ {
			total += e.Must(core.Await(co, e.Wait(j)))
		plain:
			for k := range 3 {
				switch {
				case i == 3:
					break outer
				case j > i:
					continue outer
				case k == 1:
					break plain
				}
				e.Log(i, j, k)
			}
		}
	}
	return total, nil
}

//rouse:future
func ranges(co *core.Co, e *Env) error {
	n := uint8(3)
	for i := range n {
		n++
		e.Log(i, core.Do(co, e.Wait(1)))
		i += 2
		e.Log(i)
	}
	s := []int{1, 2, 3}
	for i, v := range s {
		s[2], s = 9, append(s, v)
		e.Log(i, v, core.Do(co, e.Wait(v)))
	}
	a := [3]int{1, 2, 3}
	for i, v := range a { // a copy
		a[2] = 5
		e.Log(i, v, core.Do(co, e.Wait(v)))
	}
	for _, v := range &a {
		a[2] = 11
		e.Log(v, core.Do(co, e.Wait(v)))
	}
	var none *[2]int
	for i := range *none { // not evaluated
		e.Log(i, core.Do(co, e.Wait(1)))
	}
	var i int
	var r rune
	for i, r = range "aé\xff\xe4\xb8世" {
		e.Log(core.Do(co, e.Wait(1)), i, r)
	}
	e.Log(i, r)
	for i, s[i%2] = range []int{5, 6} {
		e.Log(core.Do(co, e.Wait(1)), i, s)
	}
	ch := make(chan int, 2)
	ch <- 1
	ch <- 3
	close(ch)
	for v := range ch {
		e.Log(core.Do(co, e.Wait(v)))
	}
	for _, v := range none {
		e.Log(v, core.Do(co, e.Wait(1)))
	}
	return nil
}

//rouse:future
func mapRanges(co *core.Co, e *Env) error {
	seen, m := map[any]error{}, map[any]error{nil: nil, 1: core.ErrCanceled, "x": nil}
	for k, v := range m {
		e.Log(core.Do(co, e.Wait(1)))
		seen[k] = v
	}
	e.Log(maps.Equal(seen, m))
	for range m {
		e.Log(core.Do(co, e.Wait(3)))
		clear(m)
	}
	sum := 0
	for _, v := range map[float64]int{math.NaN(): 1, math.NaN(): 2} {
		sum += v * e.Must(core.Await(co, e.Wait(1)))
	}
	e.Log(sum)
	return nil
}

//rouse:future
func switches(co *core.Co, e *Env) error {
	for i := range 5 {
		switch n := e.Must(core.Await(co, e.Wait(i))); n {
		case e.Int(0), e.Int(1):
			e.Log(core.Do(co, e.Wait(11)))
			fallthrough
		default:
			if n == 1 {
				break
			}
			e.Log("default", n)
			fallthrough
		case e.Int(2):
			e.Log(core.Do(co, e.Wait(13)))
		case e.Must(core.Await(co, e.Wait(3))):
			continue
		}
		switch {
		case i > 2:
			e.Log(core.Do(co, e.Wait(15)))
		case i > 1:
		}
	}
	return nil
}

//rouse:future
func typeSwitches(co *core.Co, e *Env) error {
	for _, x := range []any{1, "s", nil, 2.5, core.ErrCanceled, []int{1}} {
		switch x := x.(type) {
		case int:
			x += e.Must(core.Await(co, e.Wait(1)))
			e.Later(func() { e.Log(x) })
		case string, nil:
			e.Log(core.Do(co, e.Wait(3)), x)
		case error:
			e.Log(core.Do(co, e.Wait(5)), x.Error())
		case float64:
		default:
			e.Log(x)
		}
	}
	switch any(core.Do(co, e.Wait(7))).(type) {
	case error:
		return core.Do(co, e.Wait(9))
	}
	return nil
}

//rouse:future
func selects(co *core.Co, e *Env) error {
	in, out := make(chan int, 1), chan int(nil)
	for i := range 4 {
		select {
		case v, ok := <-in:
			e.Log(core.Do(co, e.Wait(1)), v, ok)
			out = make(chan int, 1)
		case out <- e.Int(i):
			e.Log(core.Do(co, e.Wait(3)), <-out)
			out = nil
		default:
			if in <- i; i > 0 {
				break
			}
			e.Log(core.Do(co, e.Wait(5)))
		}
	}
	return nil
}

//rouse:future
func gotos(co *core.Co, e *Env) (int, error) {
	n := e.Must(core.Await(co, e.Wait(1)))
again:
	x := n
	defer e.Log("deferred", x)
	e.Later(func() { e.Log(x) })
	if n++; n < 4 {
		goto again
	}
	if n == 4 {
		goto skip
	}
	e.Log("skipped")
skip:
	return core.Await(co, e.Wait(n+x))
}

//rouse:future
func iterators(co *core.Co, e *Env) (n int, err error) {
	for i := range 3 {
		n += e.Must(core.Await(co, e.Wait(1)))
		for v := range slices.Values([]int{1, e.Must(core.Await(co, e.Wait(3)))}) {
			defer e.Log("deferred", i, v)
			if i == 2 {
				return n + v, err
			}
		}
	}
	return -1, nil
}
