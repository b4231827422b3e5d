//go:build unix

package micro

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
)

// An operation is one yield of one of a thousand independent tasks, which are
// shared out among the cores. It sets GOMAXPROCS itself.
func BenchmarkCores(b *testing.B) {
	const tasks = 1000
	onCores := func(name string, share func(b *testing.B, tasks, yields int)) {
		for _, cores := range []int{1, 2} {
			b.Run(fmt.Sprintf("cores=%d/style=%s", cores, name), func(b *testing.B) {
				defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
				goCrowd(cores, func() { share(b, tasks/cores, b.N/tasks) })
			})
		}
	}
	onCores("hand", func(b *testing.B, tasks, yields int) {
		_, err := core.BlockOn(newExecutor(b), core.PollFunc[core.Void](func(cx *core.Context) (core.Void, error) {
			for range tasks {
				core.Spawn(cx, &countedYielder{yields})
			}
			return core.Void{}, nil
		}))
		assert.NoError(b, err)
	})
	onCores("goroutine", func(_ *testing.B, tasks, yields int) {
		goCrowd(tasks, func() {
			for range yields {
				runtime.Gosched()
			}
		})
	})
}

type countedYielder struct{ left int }

func (y *countedYielder) Poll(cx *core.Context) (core.Void, error) {
	if y.left--; y.left < 0 {
		return core.Void{}, nil
	}
	return core.Yield(cx).Poll(cx)
}

func BenchmarkStats(b *testing.B) {
	styled(b, "rouse", func(b *testing.B) {
		for ex := running(b); b.Loop(); {
			ex.Stats()
		}
	})
	styled(b, "goroutine", func(b *testing.B) {
		samples := []metrics.Sample{{Name: "/sched/goroutines:goroutines"}, {Name: "/sched/goroutines-created:goroutines"}}
		for b.Loop() {
			metrics.Read(samples)
		}
	})
}
