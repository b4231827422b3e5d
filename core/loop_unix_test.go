//go:build unix

package core_test

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/testkit"
	"github.com/rouse-rt/rouse/core/pollerkit"
)

func TestBlockingTaskIsLoggedOnAnExecutorWithAPoller(t *testing.T) {
	testkit.NoLeaks(t)
	p, err := pollerkit.NewPoll()
	require.NoError(t, err)
	ex, log := newExecutor(t, core.WithPoller(p))
	_, err = core.BlockOn(ex, core.AsyncVoid(func(co *core.Co) error {
		err := core.Do(co, core.Sleep(250*time.Millisecond)) // the watch stops, and must start again
		assert.Eventually(t, func() bool { return strings.Contains(log.String(), "blocking its executor") }, time.Minute, 10*time.Millisecond)
		return err
	}))
	require.NoError(t, err)
}

// Delays are counted in polls of 100 µs, which a loaded machine stretches along
// with everything else. Go's preemption alone would take a hundred.
func TestBusyExecutorLetsGoroutinesOnTheNetworkRun(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	r, w, err := os.Pipe()
	require.NoError(t, err)
	defer r.Close()
	defer w.Close()
	var received atomic.Int64
	go func() {
		for b := []byte{0}; ; received.Add(1) {
			if _, err := r.Read(b); err != nil {
				return
			}
		}
	}()

	var delays []int
	run(t, func(co *core.Co) error {
		for sent := range int64(41) {
			if _, err := w.Write([]byte{0}); err != nil {
				return err
			}
			polls := 0
			for ; received.Load() == sent; polls++ {
				for start := time.Now(); time.Since(start) < 100*time.Microsecond; {
				}
				yield(co)
			}
			delays = append(delays, polls)
		}
		return nil
	})
	slices.Sort(delays)
	assert.Less(t, delays[len(delays)/2], 25)
}
