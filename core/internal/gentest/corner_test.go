package gentest

import (
	"fmt"
	"io"
	"math"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
)

func TestCornersMatchCoroutine(t *testing.T) {
	assert.NoError(t, CompareVoid(spelledTypes, spelledTypesFuture))
	assert.NoError(t, CompareVoid(untypedOperands, untypedOperandsFuture))
	assert.NoError(t, CompareVoid(negations, negationsFuture))
	assert.NoError(t, CompareVoid(copiedBodies, copiedBodiesFuture))
	assert.NoError(t, Compare(resultAfterReturn, resultAfterReturnFuture))
	assert.NoError(t, CompareVoid(genericRanges, genericRangesFuture))
	assert.NoError(t, CompareVoid(nilFuture, nilFutureFuture))
	assert.NoError(t, CompareVoid(boxedOperands, boxedOperandsFuture))
}

//rouse:future
func spelledTypes(co *core.Co, e *Env) error {
	a := struct {
		io.Reader
		N int `json:"n"`
	}{N: 1}
	b := make(chan (<-chan int))
	c := func(string, ...any) (int, error) { return 0, nil }
	d := map[[2]rune]interface {
		io.Closer
		M(func()) byte
	}{}
	mode := os.ModePerm // of a type from a package that this file does not import
	info, _ := os.Stat(".")
	err := core.Do(co, e.Wait(1))
	e.Log(fmt.Sprintf("%T %T %T %T %T", a, b, c, d, mode), info.IsDir())
	return err
}

type truth bool

//rouse:future
func untypedOperands(co *core.Co, e *Env) error {
	shift := 40
	show := func(t truth, n int64, _ error) { e.Log(t, n) }
	show(shift > 0 && e.Int(1) > 0, 1<<shift, core.Do(co, e.Wait(1)))
	show(shift < 0 || core.Do(co, e.Wait(3)) == nil, 0, nil)
	defer show(shift > 0, 1<<shift, nil)
	for d := range time.Duration(2) {
		defer show(d > 0, 1<<shift, core.Do(co, e.Wait(5)))
	}
	var small int8
	for small = range 2 {
		e.Log(core.Do(co, e.Wait(1)), small)
	}
	return nil
}

//rouse:future
func negations(co *core.Co, e *Env) error {
	for _, x := range []float64{0, 1, math.NaN()} {
		if x < 1 {
			e.Log(core.Do(co, e.Wait(1)))
		}
		if (guard{n: 1}) == (guard{n: int(x)}) || !(x >= 0) {
			e.Log(core.Do(co, e.Wait(3)))
		}
	}
	return nil
}

//rouse:future
func copiedBodies(co *core.Co, e *Env) error {
outer:
	for i := range e.Must(core.Await(co, e.Wait(3))) {
		for range 2 {
			if i == 1 {
				break outer
			}
			e.Log(i)
		}
	}
	var wg sync.WaitGroup
	wg.Add(1)
	go func(n int) {
		defer wg.Done()
		global += n
	}(e.Must(core.Await(co, e.Wait(0))))
	wg.Wait()
	return nil
}

//rouse:future
func resultAfterReturn(co *core.Co, e *Env) (n int, err error) {
	n, err = core.Await(co, e.Wait(1))
	for v := range func(yield func(int) bool) { yield(5); n *= 2 } {
		return v, err
	}
	return 0, nil
}

//rouse:future
func rangeOver[S ~string, M ~map[K]int, K comparable, N ~uint8](co *core.Co, e *Env, s S, m M, n N) error {
	type entry struct{ key K }
	var last entry
	for _, r := range s {
		for last.key = range m {
			for i := range n {
				e.Log(core.Do(co, e.Wait(1)), r, i, fmt.Sprintf("%#v", last))
			}
		}
	}
	return nil
}

//rouse:future
func genericRanges(co *core.Co, e *Env) error {
	return rangeOver(co, e, name("é"), map[name]int{"k": 1}, uint8(2))
}

//rouse:future
func nilFuture(co *core.Co, e *Env) error {
	defer e.Log("unwinding")
	return core.Do[int, core.Future[int]](co, nil)
}

//rouse:future
func boxedOperands(co *core.Co, e *Env) error {
	n, f, ch, list := 6, e.Int, make(chan int, 1), []int{1}
	var x any = 1
	keep := []any{&n, &f, &ch, &list, &x}
	err := core.Do(co, e.Wait(1))
	ch <- 12/n - -n
	n++
	e.Log(f(n*n), <-ch, list[0], list[:1], x.(int), len(keep), 7&n, 7&^n)
	return err
}
