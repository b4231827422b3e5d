package main

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/gentest"
	"github.com/rouse-rt/rouse/core/internal/gentest/user/box"
)

type counter struct {
	e *gentest.Env
	n int
}

func (c *counter) add[T any](v T) {
	c.n++
	c.e.Log(c.n, v)
}

//rouse:future
func (c counter) last[T any](co *core.Co, list ...T) (T, error) {
	if err := core.Do(co, c.e.Wait(len(list))); err != nil || len(list) == 1 {
		return list[0], err
	}
	return c.last(co, list[1:]...)
}

//rouse:future
func (c *counter) zero[T any](co *core.Co) error {
	var v T
	defer c.add(v)
	_, err := c.last(co, v)
	return err
}

//rouse:future
func calls(co *core.Co, e *gentest.Env) (string, error) {
	c := counter{e: e}
	outer := struct{ *counter }{&c}
	e.Log(c.last(co, "a", "b", "c"))
	e.Log(c.last[float64](co, 1, 2))
	e.Log(outer.zero[bool](co), c.zero[[]int](co))
	e.Log(core.Await(co, c.lastFuture('x')))
	b := box.Box[int]{Value: 3}
	e.Log(b.Map[string](co, e, strconv.Itoa))
	s, err := b.Map(co, e, strconv.Itoa)
	return s.Value, err
}

//rouse:future
func defers(co *core.Co, e *gentest.Env) error {
	c := counter{e: e}
	byValue := c.add[string]
	defer c.add("inferred")
	defer c.add[int8](1)
	for i := range 2 {
		defer c.add[int](i)
		defer c.add(i)
		c.add[int](e.Must(core.Await(co, e.Wait(i))))
		byValue("value")
	}
	return nil
}

func main() {
	fmt.Println(errors.Join(gentest.Compare(calls, callsFuture), gentest.CompareVoid(defers, defersFuture)))
}
