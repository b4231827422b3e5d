package tasksync_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/tasksync"
)

func TestLargeRequestHoldsUpSmallOnesUntilItLeaves(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, co *core.Co) {
		s := tasksync.NewSemaphore(3)
		require.True(t, s.TryAcquire(1))
		large, _ := lineUp(t, co, resource{wait: func() wait { return voidWait(s.Acquire(3)) }}, 1)
		_, small := lineUp(t, co, resource{wait: func() wait { return voidWait(s.Acquire(1)) }}, 3)
		require.False(t, s.TryAcquire(1))
		large[0].cancel()
		assert.Equal(t, []probe{{1}, {1}, {0}}, small)
	})
}

func TestImpossibleRequestFailsAtOnce(t *testing.T) {
	s := tasksync.NewSemaphore(3)
	assert.EqualError(t, s.Acquire(4).Wait(t.Context()), "tasksync: cannot acquire 4 permits of a semaphore that has 3")
	assert.Error(t, s.Acquire(-1).Wait(t.Context()))
	assert.False(t, s.TryAcquire(4))
	assert.True(t, s.TryAcquire(3))
	assert.NoError(t, s.Acquire(0).Wait(t.Context()))
}

func TestSecondUnlockPanicsAlthoughTheNextWaiterIsWoken(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, co *core.Co) {
		r := resources["Lock"](t)
		waits, tasks := lineUp(t, co, r, 2)
		r.give()
		assert.Panics(t, r.give)
		assert.Equal(t, []probe{{1}, {0}}, tasks)
		assert.NoError(t, waits[0].poll(co, &tasks[0]))
	})
}
