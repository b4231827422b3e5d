package tasksync_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/tasksync"
)

func TestOneNotificationIsKept(t *testing.T) {
	inTask(t, func(co *core.Co) {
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
	inTask(t, func(co *core.Co) {
		var n tasksync.Notify
		r := resource{wait: func() wait { return voidWait(n.Notified()) }}
		waits, tasks := lineUp(t, co, r, 3)
		unpolled := r.wait()
		n.NotifyAll()
		assert.Equal(t, []probe{{1}, {1}, {1}}, tasks)

		waits[0].cancel() // and it stays notified, with nothing to pass on
		assert.False(t, n.TryNotified())
		_, later := lineUp(t, co, r, 1)
		for _, w := range append(waits, unpolled) {
			require.NoError(t, w.poll(co, new(probe)))
		}
		assert.Zero(t, later[0].wakes)
	})
}
