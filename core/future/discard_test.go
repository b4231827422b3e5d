package future_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/tasksync"
)

func TestGroupJoinPutsNothingBack(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		var g future.Group[int]
		ch := tasksync.NewChan[int](1)
		require.NoError(t, ch.TrySend(1))
		g.Spawn(co.Context(), ch.Recv())
		require.NoError(t, core.Do(co, g.Join()))
		g.Close()
		assert.Zero(t, ch.Len())
	})
}

func TestDiscardedNextReturnsToItsGroup(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		var g future.Group[core.Void]
		var a, b tasksync.Mutex
		g.Spawn(co.Context(), a.Lock())
		g.Spawn(co.Context(), b.Lock())
		all := future.JoinAll([]core.Future[core.Void]{g.Next(), g.Next(), future.Never[core.Void]()})
		require.Equal(t, future.ErrTimeout, core.Do(co, future.Timeout(time.Second, all)))
		assert.Equal(t, 2, g.Len())

		held := g.Next()
		require.NoError(t, core.Do(co, held))
		g.Close()
		core.Discard(held, core.Void{})
		assert.True(t, a.TryLock() && b.TryLock())
	})
}

func TestDiscardOfASelectWhoseSelectorHasGoneOn(t *testing.T) {
	type round = core.Future[future.Choice[core.Void, int, core.Void, core.Void]]
	for name, wrap := range map[string]func(round) round{
		"bare":        func(r round) round { return r },
		"Timeout":     func(r round) round { return future.Timeout(time.Hour, r) },
		"WithContext": func(r round) round { return future.WithContext(t.Context(), r) },
		"Keep":        func(r round) round { return future.Keep(r) },
		"Race":        func(r round) round { return future.Race(r) },
		"Then":        func(r round) round { return future.Then(future.Ready(0), func(int) round { return r }) },
	} {
		inTask(t, func(t *testing.T, co *core.Co) {
			var a, b tasksync.Mutex
			var s future.Selector
			require.True(t, b.TryLock())
			lock := func(mu *tasksync.Mutex) round { return future.Select2(&s, mu.Lock(), future.Never[int]()) }
			later := future.Then(core.Sleep(time.Millisecond), func(core.Void) round { return lock(&b) })
			require.Equal(t, future.ErrTimeout, core.Do(co, future.Timeout(time.Second, future.Join(wrap(lock(&a)), later))))
			assert.True(t, a.TryLock(), name)
			assert.False(t, b.TryLock(), name)
		})
	}
}
