package tasksync_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/tasksync"
)

func TestDiscardedResultGoesToTheNextWaiter(t *testing.T) {
	for name, open := range resources {
		if name == "Send" { // a value that was sent stays sent
			continue
		}
		t.Run(name, func(t *testing.T) {
			inVirtualTime(t, func(t *testing.T, co *core.Co) {
				r := open(t)
				r.give()
				w := r.wait()
				require.NoError(t, core.Do(co, w))
				waits, tasks := lineUp(t, co, r, 1)
				w.discard()
				assert.Equal(t, 1, tasks[0].wakes)
				assert.NoError(t, waits[0].poll(co, &tasks[0]))
				assert.False(t, r.try(), "it was doubled")
			})
		})
	}
}

func TestDiscardedValuesGoToTheFrontOfAFullChannel(t *testing.T) {
	ch := tasksync.NewChan[int](1)
	require.NoError(t, ch.TrySend(30))
	for v := 29; v >= 0; v-- {
		ch.Recv().Discard(v)
	}
	assert.Equal(t, tasksync.ErrFull, ch.TrySend(0))
	ch.Close()
	for want := range 31 {
		v, err := ch.TryRecv()
		require.NoError(t, err)
		require.Equal(t, want, v)
	}
	_, err := ch.TryRecv()
	assert.Equal(t, tasksync.ErrClosed, err)
}

func TestDiscardNeverRepeatsALaterValue(t *testing.T) {
	inTask(t, func(co *core.Co) {
		b := tasksync.NewBroadcast[int](4)
		sub := b.Subscribe()
		for v := range 3 {
			require.NoError(t, b.Publish(v))
		}
		b.Close()
		first := sub.Recv()
		require.NoError(t, core.Do(co, first))
		require.NoError(t, core.Do(co, sub.Recv()))
		first.Discard(0)
		rest, _ := drain(co, sub)
		assert.Equal(t, []int{2}, rest)
	})
}

func TestDiscardedNotifyAllIsNotPassedOn(t *testing.T) {
	var n tasksync.Notify
	f := n.Notified()
	n.NotifyAll()
	require.NoError(t, f.Wait(t.Context()))
	f.Discard(core.Void{})
	assert.False(t, n.TryNotified())
}
