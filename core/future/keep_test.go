package future_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
)

func TestKeptFutureThatStopsItselfIsCancelledAtItsNextWait(t *testing.T) {
	cleanedUp := 0
	run(func(co *core.Co) error {
		var k *future.Kept[core.Void]
		k = future.Keep(core.AsyncVoid(func(co *core.Co) error {
			defer func() { cleanedUp++ }()
			k.Stop()
			return core.Do(co, future.Never[core.Void]())
		}))
		defer k.Stop()
		_, err := k.Poll(co.Context())
		assert.Equal(t, core.ErrPending, err)
		assert.Equal(t, 1, cleanedUp)
		return nil
	})
	assert.Equal(t, 1, cleanedUp)
}
