package tasksync_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/tasksync"
)

func TestOneNotificationIsKept(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, co *core.Co) {
		r := resources["Notified"](t)
		waits, _ := lineUp(t, co, r, 1)
		for range 3 {
			r.give()
		}
		waits[0].cancel()
		assert.True(t, r.try())
		assert.False(t, r.try())
	})
}

func TestNotifyAllReachesEveryEarlierFutureAndNoLaterOne(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, co *core.Co) {
		var n tasksync.Notify
		r := resource{wait: func() wait { return voidWait(n.Notified()) }}
		waits, tasks := lineUp(t, co, r, 3)
		unpolled := r.wait()
		n.NotifyAll()
		assert.Equal(t, []probe{{1}, {1}, {1}}, tasks)

		waits[0].cancel() // and it stays notified, with nothing to pass on
		assert.False(t, n.TryNotified())
		require.NoError(t, r.wait().poll(co, new(probe)), "the task's next wait")
		_, later := lineUp(t, co, r, 1)
		for _, w := range append(waits, unpolled) {
			require.NoError(t, w.poll(co, new(probe)))
		}
		assert.Zero(t, later[0].wakes)
	})
}

func TestNotifyAllOutlastsALostSelect(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, co *core.Co) {
		const tasks = 100
		var n tasksync.Notify
		news, heard := tasksync.NewBroadcast[int](1), 0
		defer news.Close()
		for range tasks {
			sub := news.Subscribe()
			core.Spawn(co.Context(), core.AsyncVoid(func(co *core.Co) error {
				for {
					won, err := core.Await(co, future.Select2(nil, n.Notified(), sub.Recv()))
					if err != nil {
						return nil
					}
					if won.Arm == future.First {
						heard++
					}
				}
			}))
		}
		sleep(t, co)
		n.NotifyAll()
		require.NoError(t, news.Publish(1))
		sleep(t, co)
		assert.Equal(t, tasks, heard)
	})
}

func TestNotifyAllReachesAWaiterWhoseGrantExpired(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, co *core.Co) {
		var n tasksync.Notify
		r := resource{wait: func() wait { return voidWait(n.Notified()) }}
		_, tasks := lineUp(t, co, r, 2)
		n.NotifyOne()
		sleep(t, co)
		n.NotifyAll()
		for i := range tasks {
			assert.NoError(t, r.wait().poll(co, &tasks[i]))
		}
	})
}

func TestDiscardOfAnInheritedNotifyAllMakesNoNotifyOne(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, co *core.Co) {
		var n tasksync.Notify
		r := resource{wait: func() wait { return voidWait(n.Notified()) }}
		waits, _ := lineUp(t, co, r, 1)
		n.NotifyAll()
		waits[0].cancel()
		heir := r.wait()
		require.NoError(t, core.Do(co, heir))
		heir.discard()
		assert.False(t, n.TryNotified())
	})
}
