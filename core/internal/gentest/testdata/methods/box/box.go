// Package box has a generic method of a generic type, for another package to call.
package box

import (
	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/gentest"
)

type Box[T any] struct{ Value T }

//rouse:future
func (b *Box[T]) Map[U any, F ~func(T) U](co *core.Co, e *gentest.Env, f F) (Box[U], error) {
	defer e.Log("mapped", b.Value)
	u := f(b.Value)
	return Box[U]{u}, core.Do(co, e.Wait(1))
}
