//go:build unix

package micro

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/tasksync"
)

func BenchmarkSpawnJoin(b *testing.B) {
	compare(b, func(m *meter, s style) {
		handles := make([]*handle, m.tasks)
		inTask(m.B, func(co *core.Co) {
			m.batches(func() {
				for i := range handles {
					handles[i] = s.nothing(co.Context())
				}
				for _, h := range handles {
					must(m.B, core.Do(co, h))
				}
			})
		})
	}, spawnGoroutines)
}

func spawnGoroutines(m *meter) {
	var wg sync.WaitGroup
	done := wg.Done
	m.batches(func() {
		wg.Add(m.tasks)
		for range m.tasks {
			go done()
		}
		wg.Wait()
	})
}

func BenchmarkChainedSpawn(b *testing.B) {
	compare(b, func(m *meter, s style) {
		ex := newExecutor(m.B)
		m.batches(func() {
			_, err := core.BlockOn(ex, s.link(ex, &chain{m.tasks, s.link}))
			must(m.B, err)
		})
	}, func(m *meter) {
		var (
			left int
			done = make(chan struct{})
			link func()
		)
		link = func() {
			if left--; left > 0 {
				go link()
			} else {
				done <- struct{}{}
			}
		}
		m.batches(func() {
			left = m.tasks
			go link()
			<-done
		})
	})
}

// A count goes down a line of tasks, with a channel between each two.
func BenchmarkChanLine(b *testing.B) {
	compare(b, func(m *meter, s style) {
		ex := running(m.B)
		first := tasksync.NewChan[int](1)
		last := first
		for range m.tasks {
			next := tasksync.NewChan[int](1)
			s.relay(ex, last, next)
			last = next
		}
		hop(m, func() int {
			must(m.B, first.TrySend(m.tasks))
			v, err := last.Recv().Wait(m.Context())
			must(m.B, err)
			return v
		})
	}, func(m *meter) {
		first := make(chan int, 1)
		last := first
		for range m.tasks {
			out := make(chan int, 1)
			go goRelay(last, out)
			last = out
		}
		hop(m, func() int {
			first <- m.tasks
			return <-last
		})
		close(first)
		<-last
	})
}

func hop(m *meter, trip func() int) {
	require.Zero(m, trip())
	m.batches(func() { trip() })
}

func BenchmarkYield(b *testing.B) {
	compare(b, func(m *meter, s style) {
		repeatInTasks(m, s.yielder, func(co *core.Co) error { return core.Do(co, core.Yield(co.Context())) })
	}, func(m *meter) { repeatInGoroutines(m, runtime.Gosched) })
}

// An operation is a hand-written task that wakes itself as any goroutine could.
func BenchmarkYieldByWake(b *testing.B) {
	run(b, "hand", func(m *meter) {
		repeatInTasks(m, func(on core.Spawner, t *tally) *handle { return core.Spawn(on, selfWaker{t}) },
			func(co *core.Co) error { return core.Do(co, core.Yield(co.Context())) })
	})
}

type selfWaker struct{ *tally }

func (w selfWaker) Poll(cx *core.Context) (core.Void, error) {
	if !w.again() {
		return core.Void{}, nil
	}
	cx.Waker().Wake()
	return core.Void{}, core.ErrPending
}

// repeatInTasks counts the operations of tasks that have already started, while
// the root task repeats pause.
func repeatInTasks(m *meter, spawn func(core.Spawner, *tally) *handle, pause func(*core.Co) error) {
	inTask(m.B, func(co *core.Co) {
		var t tally
		for range m.tasks {
			spawn(co.Context(), &t)
		}
		must(m.B, pause(co))
		t.ops = 0
		m.count(func() {
			for m.Loop() {
				must(m.B, pause(co))
			}
		})
		m.ops, t.stopped = t.ops, true
	})
}

func repeatInGoroutines(m *meter, op func()) {
	var (
		started, ended sync.WaitGroup
		gate           = make(chan struct{})
		counting       atomic.Bool
		stopped        atomic.Bool
		total          atomic.Int64
	)
	started.Add(m.tasks)
	for range m.tasks {
		ended.Go(func() {
			started.Done()
			<-gate
			var ops int64
			for ; !stopped.Load(); op() {
				if counting.Load() {
					ops++
				}
			}
			total.Add(ops)
		})
	}
	started.Wait()
	close(gate)
	op()
	m.count(func() {
		counting.Store(true)
		for m.Loop() {
			op()
		}
		stopped.Store(true)
	})
	ended.Wait()
	m.ops = int(total.Load())
}
