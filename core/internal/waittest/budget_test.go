//go:build unix

package waittest

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/tasksync"
)

func TestLastTryReachesEveryChild(t *testing.T) {
	run(t, func(co *core.Co) {
		many := func() core.Future[[]core.Void] {
			waits := make([]void, 2000)
			for i := range waits {
				waits[i] = new(tasksync.Mutex).Lock()
			}
			return future.JoinAll(waits)
		}
		greedy := core.PollFunc[core.Void](func(cx *core.Context) (core.Void, error) {
			for {
				if !cx.Spend() {
					return core.Void{}, core.ErrPending
				}
			}
		})
		var g future.Group[int]
		for i := range 200 {
			g.Spawn(co.Context(), future.Ready(i))
		}
		settle(co)
		assert.NoError(t, core.Do(co, future.Timeout(0, g.Join())))
		assert.NoError(t, core.Do(co, future.Timeout(0, future.Join(many(), many()))))
		assert.NoError(t, core.Do(co, future.Timeout(0, future.Then(many(), func([]core.Void) core.Future[[]core.Void] { return many() }))))
		for range 20 {
			assert.NoError(t, core.Do(co, future.Timeout(0, future.Select2(nil, greedy, many()))))
		}
	})
}

// The null device is a peer that never falls behind.
func TestSelectLoopThatWritesKeepsUp(t *testing.T) {
	for _, size := range []int{64, 4096} {
		run(t, func(co *core.Co) {
			null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
			must(t, err)
			defer null.Close()
			w, err := netio.AdoptFile(null)
			must(t, err)
			defer w.Close()
			outbox := tasksync.NewChan[[]byte](1 << 20)
			writer := core.Spawn(co.Context(), core.AsyncVoid(func(co *core.Co) error {
				var s future.Selector
				for {
					won, err := core.Await(co, future.Select2(&s, outbox.Recv(), future.Never[int]()))
					if err == nil {
						err = core.Do(co, w.WriteAll(won.First))
					}
					if err != nil {
						return err
					}
				}
			}))
			message := make([]byte, size)
			for range 10_000 {
				must(t, core.Do(co, outbox.Send(message)))
			}
			assert.LessOrEqual(t, outbox.Len(), 256, size)
			outbox.Close()
			assert.Equal(t, tasksync.ErrClosed, core.Do(co, writer))
		})
	}
}
