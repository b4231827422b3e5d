package gentest

import (
	"fmt"
	. "strconv" //nolint:staticcheck // the dot is under test
	"testing"

	"github.com/stretchr/testify/assert"

	rt "github.com/rouse-rt/rouse/core"
	far "github.com/rouse-rt/rouse/core/internal/gentest/other"
)

func TestNestedCallsMatchCoroutine(t *testing.T) {
	assert.NoError(t, Compare(callsFunctions, callsFunctionsFuture))
	assert.NoError(t, Compare(callsMethods, callsMethodsFuture))
	assert.NoError(t, Compare(callsGenerics, callsGenericsFuture))
	assert.NoError(t, Compare(callsOtherPackage, callsOtherPackageFuture))
	assert.NoError(t, Compare(recurses, recursesFuture))
	assert.NoError(t, CompareVoid(returnsPending, returnsPendingFuture))
}

//rouse:future
func sum(co *rt.Co, e *Env, list ...int) (total int, _ error) {
	defer e.Log("leaving sum")
	e.Later(func() { e.Log(total, list) })
	for _, n := range list {
		total += e.Must(rt.Await(co, e.Wait(n)))
	}
	return
}

//rouse:future
func callsFunctions(co *rt.Co, e *Env) (string, error) {
	defer rescue(e, "caller")
	for i := range 2 {
		e.Log(sum(co, e, i, 3))
	}
	e.Log(rt.Await(co, sumFuture(e, 5)))
	n, err := sum(co, e, []int{e.Must(sum(co, e)), 9}...)
	return Itoa(n), err
}

//rouse:future
func (g guard) peek(co *rt.Co) (int, error) {
	g.n += g.e.Must(rt.Await(co, g.e.Wait(1)))
	return g.n, nil
}

//rouse:future
func (g *guard) bump(co *rt.Co, by int) error {
	defer g.byPointer()
	g.n += g.e.Must(g.peek(co)) + by
	return nil
}

//rouse:future
func callsMethods(co *rt.Co, e *Env) (int, error) {
	g := guard{e, 1}
	outer := struct{ *guard }{&g}
	e.Log(g.bump(co, 1), outer.bump(co, 2))
	return outer.peek(co)
}

type stack[T fmt.Stringer] struct{ items []T }

//rouse:future
func (s *stack[E]) push(co *rt.Co, f rt.Future[E]) error {
	item, err := rt.Await(co, f)
	s.items = append(s.items, item)
	return err
}

//rouse:future
func each[S ~[]E, E any, F rt.Future[int]](co *rt.Co, list S, start func(E) F) (last E, err error) {
	for _, last = range list {
		if err = rt.Do(co, start(last)); err != nil {
			break
		}
	}
	return last, err
}

type name string

func (n name) String() string { return Quote(string(n)) }

//rouse:future
func callsGenerics(co *rt.Co, e *Env) (int, error) {
	var s stack[name]
	e.Log(s.push(co, ready[name]{"a"}), s.items)
	e.Log(each[[]int](co, []int{1, 3}, e.Value))
	return each(co, []int{5, 7, 9}, e.Wait)
}

//rouse:future
func callsOtherPackage(co *rt.Co, e *Env) (int, error) {
	var c far.Counter
	e.Log(c.Add(co, e.Wait(5)), c.Total)
	e.Log(rt.Await(co, far.Hide(e.Wait(9))))
	return far.Twice(co, e.Value, e.Log)
}

//rouse:future
func recurses(co *rt.Co, e *Env) (int, error) { return even(co, e, 4) }

//rouse:future
func even(co *rt.Co, e *Env, n int) (int, error) {
	if n == 0 {
		return rt.Await(co, e.Wait(1))
	}
	defer e.Log("even", n)
	return odd(co, e, n-1)
}

//rouse:future
func odd(co *rt.Co, e *Env, n int) (int, error) {
	return e.Must(rt.Await(co, e.Wait(n))) + e.Must(even(co, e, n-1)), nil
}

//rouse:future
func givesPending(*rt.Co) error { return rt.ErrPending }

// To its caller, the ErrPending of a nested function is an error like any other.
//
//rouse:future
func returnsPending(co *rt.Co, e *Env) error {
	e.Log(givesPending(co) == rt.ErrPending)
	return givesPending(co)
}
