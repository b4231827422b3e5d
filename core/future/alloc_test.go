//go:build !race

package future_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/tasksync"
)

// wide is a value future of several words, as a read is.
type wide struct {
	cancels *int
	buffer  []byte
}

func (w wide) Poll(*core.Context) ([]byte, error) { return w.buffer[:0], core.ErrPending }
func (w wide) Cancel()                            { *w.cancels++ }

// allocations returns the count for a hundred calls, so that one in some of the
// calls shows. Those that fill the runtime's type caches are rounded away.
func allocations(f func()) int {
	return int(testing.AllocsPerRun(199, func() {
		for range 100 {
			f()
		}
	}))
}

func TestAllocSelectRound(t *testing.T) {
	blockOn(t, func(co *core.Co) {
		var (
			sel      future.Selector
			cancels  int
			stopping core.Shared[core.Void]
		)
		buffer, outbox, beat := make([]byte, 8), tasksync.NewChan[string](1), core.NewInterval(time.Hour)
		assert.Zero(t, allocations(func() {
			_ = outbox.TrySend("message")
			won, err := core.Await(co, future.Select4(&sel, wide{&cancels, buffer}, outbox.Recv(), beat.Tick(), &stopping))
			if err != nil || won.Second != "message" {
				t.Fatal(won.Arm, err)
			}
		}))
		assert.Equal(t, 200*100, cancels)
	})
}

func TestAllocSelectWithOtherLosers(t *testing.T) {
	blockOn(t, func(co *core.Co) {
		var sel future.Selector
		var group future.Group[int]
		job := future.Keep(future.Never[int]())
		assert.Zero(t, allocations(func() {
			_ = core.Do(co, future.Select4(&sel, future.Ready("no Cancel method"), group.Next(), job, future.Never[int]()))
		}))
	})
}

func TestAllocTimeoutAroundAReadyFuture(t *testing.T) {
	blockOn(t, func(co *core.Co) {
		assert.LessOrEqual(t, allocations(func() { _ = core.Do(co, future.Timeout(time.Hour, future.Ready(1))) }), 100)
	})
}
