// Package other has marked functions and awkward types for tests to import.
package other

import "github.com/rouse-rt/rouse/core"

// Twice awaits two futures of next, and adds their values.
//
//rouse:future
func Twice[F core.Future[int]](co *core.Co, next func(int) F, done func(...any)) (int, error) {
	defer done("twice")
	a, _ := core.Await(co, next(1))
	b, err := core.Await(co, next(3))
	return a + b, err
}

// A Counter adds up the values of futures.
type Counter struct{ Total int }

// Add awaits f.
//
//rouse:future
func (c *Counter) Add(co *core.Co, f core.Future[int]) error {
	n, err := core.Await(co, f)
	c.Total += n
	return err
}

type hidden struct{ core.Future[int] }

func (h hidden) Cancel() { core.Cancel(h.Future) }

// Hide wraps f in a future whose type no other package can name.
var Hide = func(f core.Future[int]) hidden { return hidden{f} }

// TryHide is [Hide] with a second result.
var TryHide = func(f core.Future[int]) (hidden, error) { return hidden{f}, nil }
