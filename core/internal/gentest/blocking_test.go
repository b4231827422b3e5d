package gentest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
)

//rouse:future
func callAfterAwait(co *core.Co, call func() error) error {
	if err := core.Do(co, core.Sleep(time.Microsecond)); err != nil {
		return err
	}
	return call()
}

func TestBlockingCallFailsInAGeneratedTask(t *testing.T) {
	ex := core.NewExecutor()
	defer ex.Close()
	_, err := core.BlockOn(ex, callAfterAwaitFuture(func() error {
		_, err := new(core.Shared[int]).Wait()
		return err
	}))
	assert.ErrorIs(t, err, core.ErrInsideTask)
}
