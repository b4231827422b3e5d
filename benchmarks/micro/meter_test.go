//go:build unix

package micro

import (
	"flag"
	"fmt"
	"log/slog"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
)

// A meter adds up the parts of a benchmark that count, and reports them for
// each operation where package testing would for each batch.
type meter struct {
	*testing.B
	tasks         int
	ops           int
	wall, cpu     time.Duration
	bytes, allocs uint64
}

// compare runs a benchmark in each style, and on goroutines.
func compare(b *testing.B, tasks func(*meter, style), goroutines func(*meter)) {
	for _, s := range styles {
		run(b, s.name, func(m *meter) { tasks(m, s) })
	}
	run(b, "goroutine", goroutines)
}

var onlyTasks = flag.Int("tasks", 0, "the `number` of tasks or timers, in place of a thousand and a million")

func run(b *testing.B, name string, bench func(*meter)) {
	counts := []int{1000, 1_000_000}
	if *onlyTasks > 0 {
		counts = []int{*onlyTasks}
	}
	for _, tasks := range counts {
		b.Run(fmt.Sprintf("tasks=%d/style=%s", tasks, name), func(b *testing.B) {
			m := &meter{B: b, tasks: tasks}
			if bench(m); m.ops > 0 {
				b.ReportAllocs()
				ops := float64(m.ops)
				b.ReportMetric(float64(m.wall)/ops, "ns/op")
				b.ReportMetric(float64(m.cpu)/ops, "cpu-ns/op")
				b.ReportMetric(float64(m.bytes)/ops, "B/op")
				b.ReportMetric(float64(m.allocs)/ops+0.01, "allocs/op") // printed rounded down
			}
		})
	}
}

// count adds what f costs.
func (m *meter) count(f func()) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	cpu, start := m.cpuTime(), time.Now()
	f()
	m.wall += time.Since(start)
	m.cpu += m.cpuTime() - cpu
	runtime.ReadMemStats(&after)
	m.bytes += after.TotalAlloc - before.TotalAlloc
	m.allocs += after.Mallocs - before.Mallocs
}

// batches repeats f, which does one operation for each task.
func (m *meter) batches(f func()) {
	m.count(func() {
		for m.Loop() {
			f()
			m.ops += m.tasks
		}
	})
}

func (m *meter) cpuTime() time.Duration {
	var usage syscall.Rusage
	require.NoError(m, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func newExecutor(b *testing.B, options ...core.Option) *core.Executor {
	// A million operations in one poll are a stall, and would be logged.
	ex := core.NewExecutor(append(options, core.WithLogger(slog.New(slog.DiscardHandler)))...)
	b.Cleanup(func() { require.NoError(b, ex.Close()) })
	return ex
}

// inTask runs body on a new executor, until all tasks are done.
func inTask(b *testing.B, body func(*core.Co), options ...core.Option) {
	_, err := core.BlockOn(newExecutor(b, options...), core.AsyncVoid(func(co *core.Co) error {
		body(co)
		return nil
	}))
	require.NoError(b, err)
}

// running returns an executor that runs until the benchmark ends.
func running(b *testing.B) *core.Executor {
	ex := newExecutor(b)
	go func() { _, _ = core.BlockOn(ex, new(signal)) }() // ends with ErrClosed
	return ex
}

// must is require.NoError for a hot loop.
func must(b *testing.B, err error) {
	if err != nil {
		b.Fatal(err)
	}
}
