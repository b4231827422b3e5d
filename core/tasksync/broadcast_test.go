package tasksync_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/tasksync"
)

// drain receives until an error.
func drain(co *core.Co, sub *tasksync.Subscription[int]) (values []int, err error) {
	for {
		v, err := core.Await(co, sub.Recv())
		if err != nil {
			return values, err
		}
		values = append(values, v)
	}
}

func TestLaggardIsToldAndHoldsNobodyUp(t *testing.T) {
	inTask(t, func(co *core.Co) {
		b := tasksync.NewBroadcast[int](3)
		laggard := b.Subscribe()
		var readers []*core.JoinHandle[int]
		for range 50 {
			sub := b.Subscribe()
			readers = append(readers, core.Spawn(co.Context(), core.Async(func(co *core.Co) (int, error) {
				values, err := drain(co, sub)
				assert.IsIncreasing(t, values)
				return len(values), err
			})))
		}
		for i := range 100 {
			require.NoError(t, b.Publish(i))
			require.NoError(t, core.Do(co, core.Yield(co.Context())))
		}
		b.Close()
		for _, r := range readers {
			n, err := core.Await(co, r)
			assert.Equal(t, tasksync.ErrClosed, err)
			assert.Equal(t, 100, n)
		}

		laggard.Recv().Cancel()
		assert.Equal(t, &tasksync.LagError{Missed: 97}, core.Do(co, laggard.Recv()))
		values, err := drain(co, laggard)
		assert.Equal(t, []int{97, 98, 99}, values)
		assert.Equal(t, tasksync.ErrClosed, err)
	})
}

func TestLaggardKeepsNoMemory(t *testing.T) {
	b := tasksync.NewBroadcast[*[1024]byte](8)
	laggard, before := b.Subscribe(), liveBytes()
	for range 20_000 {
		require.NoError(t, b.Publish(new([1024]byte)))
	}
	assert.Less(t, liveBytes()-before, 100<<10)
	_, err := laggard.TryRecv()
	assert.EqualError(t, err, "tasksync: subscriber fell behind and missed 19992 of the values")
}

func TestSubscriberStartsAtThePresentAndMayTrailByTheCapacity(t *testing.T) {
	inTask(t, func(co *core.Co) {
		b := tasksync.NewBroadcast[int](2)
		require.NoError(t, b.Publish(1))
		sub := b.Subscribe()
		_, err := sub.TryRecv()
		require.Equal(t, tasksync.ErrEmpty, err)
		require.NoError(t, b.Publish(2))
		require.NoError(t, b.Publish(3))
		b.Close()
		require.Equal(t, tasksync.ErrClosed, b.Publish(4))
		values, err := drain(co, sub)
		assert.Equal(t, []int{2, 3}, values)
		assert.Equal(t, tasksync.ErrClosed, err)
		assert.Equal(t, tasksync.ErrClosed, core.Do(co, b.Subscribe().Recv()))
	})
}

func TestReceiveThatLostTheValueToAnotherWaitsAgain(t *testing.T) {
	inTask(t, func(co *core.Co) {
		r := resources["Subscription"](t)
		waits, tasks := lineUp(t, co, r, 2)
		r.give()
		require.NoError(t, waits[0].poll(co, &tasks[0]))
		require.Equal(t, core.ErrPending, waits[1].poll(co, &tasks[1]))
		r.give()
		assert.Equal(t, 2, tasks[1].wakes)
		assert.NoError(t, waits[1].poll(co, &tasks[1]))
	})
}
