package gentest

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
)

func TestChoicesMatchCoroutine(t *testing.T) {
	assert.NoError(t, Compare(keepsChoices, keepsChoicesFuture))
}

// A Choice is a generic alias. Here it is a field, a result and the argument of
// a type parameter. Only one arm has effects, since a select starts at random.
//
//rouse:future
func keepsChoices(co *core.Co, e *Env) (future.Choice[int, string, core.Void, core.Void], error) {
	never := future.Never[string]()
	two, _ := core.Await(co, future.Select2(nil, e.Wait(1), never))
	five, err := core.Await(co, future.Select5(nil, never, never, never, never, e.Wait(3)))
	two, _ = afterWait(co, e, two)
	e.Log(five.Arm, five.Fifth)
	return two, err
}

//rouse:future
func afterWait[T any](co *core.Co, e *Env, v T) (T, error) {
	return v, core.Do(co, e.Wait(5))
}
