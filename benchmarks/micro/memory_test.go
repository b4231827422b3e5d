//go:build unix

package micro

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func BenchmarkSleepingBytes(b *testing.B) {
	compare(b, func(m *meter, s style) {
		ex, t := running(m.B), new(tally)
		settle(m, ex)
		weigh(m, func() {
			for range m.tasks {
				s.sleeper(ex, t, time.Hour)
			}
			settle(m, ex)
			require.Equal(m, m.tasks, t.ops)
		})
	}, func(m *meter) {
		var started sync.WaitGroup
		sleep := func() {
			started.Done()
			time.Sleep(time.Hour)
		}
		weigh(m, func() {
			started.Add(m.tasks)
			for range m.tasks {
				go sleep()
			}
			started.Wait()
		})
	})
}

// weigh reports the heap and stacks that spawn leaves alive. It runs in a new
// process, because Go keeps the records of dead goroutines for reuse.
func weigh(m *meter, spawn func()) {
	var perTask float64
	if os.Getenv("ROUSE_WEIGH") != "" {
		before := liveBytes()
		spawn()
		perTask = (liveBytes() - before) / float64(m.tasks)
	} else {
		child := exec.Command(os.Args[0], "-test.run=^$", "-test.benchtime=1x", fmt.Sprint("-tasks=", m.tasks),
			"-test.bench="+strings.ReplaceAll(m.Name(), "/", "$/")+"$")
		child.Env = append(os.Environ(), "ROUSE_WEIGH=1")
		out, err := child.CombinedOutput()
		require.NoError(m, err, "%s", out)
		figure := regexp.MustCompile(`(\S+) B/task`).FindSubmatch(out)
		require.NotNil(m, figure, "%s", out)
		perTask, err = strconv.ParseFloat(string(figure[1]), 64)
		require.NoError(m, err)
	}
	for m.Loop() { // so that package testing calls the benchmark only once
		time.Sleep(100 * time.Millisecond)
	}
	m.ReportMetric(0, "ns/op")
	m.ReportMetric(perTask, "B/task")
}

func liveBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc + stats.StackInuse)
}
