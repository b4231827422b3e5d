package tasksync_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/tasksync"
)

// Every arm is woken in every round, and all but one are cancelled.
func TestLosingArmsOfASelectConsumeNothing(t *testing.T) {
	const each = 500
	inTask(t, func(co *core.Co) {
		in, out := tasksync.NewChan[int](1), tasksync.NewChan[int](1)
		news := tasksync.NewBroadcast[int](1)
		sub := news.Subscribe()
		var ping, roundOver tasksync.Notify
		require.NoError(t, out.TrySend(0))
		core.Spawn(co.Context(), core.AsyncVoid(func(co *core.Co) error {
			for n := range each {
				require.NoError(t, in.TrySend(n))
				require.NoError(t, news.Publish(n))
				ping.NotifyOne()
				sent, err := out.TryRecv()
				require.NoError(t, err)
				assert.Equal(t, n, sent)
				require.NoError(t, core.Do(co, roundOver.Notified()))
			}
			return nil
		}))
		var sel future.Selector
		for n := range each {
			var arms []future.Arm
			for range 4 {
				won, err := core.Await(co, future.Select4(&sel, in.Recv(), sub.Recv(), ping.Notified(), out.Send(n+1)))
				require.NoError(t, err)
				if arms = append(arms, won.Arm); won.Arm == future.First || won.Arm == future.Second {
					assert.Equal(t, n, won.First+won.Second)
				}
			}
			require.ElementsMatch(t, []future.Arm{future.First, future.Second, future.Third, future.Fourth}, arms)
			roundOver.NotifyOne()
		}
	})
}
