package core

import (
	"errors"
	"fmt"
	"path/filepath"
)

// A Coroutine is a future that runs a function on a stack of its own, so that
// the function can [Await] in straight-line code.
type Coroutine[T any] struct {
	value T
	body  body[T] // never changes
	co    *Co     // set while the body is under way
	ended bool
}

// Async returns a future that calls body when it is first polled. Cancelling
// the future cancels what body awaits, and runs body's defers and no other
// statement; they can tell by [Co.Err]. The body must not hold an OS thread
// locked across an Await.
func Async[T any](body func(co *Co) (T, error)) *Coroutine[T] {
	return &Coroutine[T]{body: valueBody[T](body)}
}

// AsyncVoid is [Async] for a body that returns only an error.
func AsyncVoid(body func(co *Co) error) *Coroutine[Void] {
	return &Coroutine[Void]{body: voidBody(body)}
}

type (
	body[T any]      interface{ call(co *Co) (T, error) }
	valueBody[T any] func(*Co) (T, error)
	voidBody         func(*Co) error
)

func (f valueBody[T]) call(co *Co) (T, error) { return f(co) }
func (f voidBody) call(co *Co) (Void, error)  { return Void{}, f(co) }

func (c *Coroutine[T]) run(co *Co) { c.value, co.err = c.body.call(co) }

var errEnded = errors.New("rouse: coroutine polled after it ended")

// Poll runs the body until it waits or returns.
func (c *Coroutine[T]) Poll(cx *Context) (T, error) {
	var zero T
	co := c.co
	if co == nil {
		if c.ended {
			return zero, errEnded
		}
		co = cx.ex.coroutine()
		co.job = c
	}
	// As if ended, so that Cancel after a panic or Goexit in the body does nothing.
	c.co, c.ended = nil, true
	if waiting := co.step(cx); waiting {
		c.co = co
		return zero, ErrPending
	}
	return c.value, Final(cx.ex.recycle(co))
}

// Cancel unwinds the body, if it is under way.
func (c *Coroutine[T]) Cancel() {
	co := c.co
	c.co, c.ended = nil, true
	if co != nil {
		co.unwind()
	}
}

// TaskName names the body, and where it is declared.
func (c *Coroutine[T]) TaskName() string {
	f := funcOf(c.body)
	file, line := f.FileLine(f.Entry())
	return fmt.Sprintf("%s (%s:%d)", f.Name(), filepath.Base(file), line)
}
