package core_test

import (
	"context"
	"runtime/pprof"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
)

const stallMessage = "blocking its executor"

func sleepInPlace(d time.Duration) { time.Sleep(d) }

func blockOneSecond(*core.Co) error {
	sleepInPlace(time.Second)
	return nil
}

func TestBlockingTaskIsLoggedWithItsStackWhileItBlocks(t *testing.T) {
	for name, blocker := range map[string]func() core.Future[core.Void]{
		"coroutine": func() core.Future[core.Void] { return core.AsyncVoid(blockOneSecond) },
		"hand-written": func() core.Future[core.Void] {
			return core.PollFunc[core.Void](func(*core.Context) (core.Void, error) { return core.Void{}, blockOneSecond(nil) })
		},
		"with labels of its own": func() core.Future[core.Void] {
			return core.AsyncVoid(func(co *core.Co) (err error) {
				pprof.Do(context.Background(), pprof.Labels("a", "b"), func(context.Context) { err = blockOneSecond(co) })
				return err
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ex, log := newExecutor(t)
				other, _ := newExecutor(t)
				go core.BlockOn(other, core.AsyncVoid(blockAnotherExecutor)) //nolint:errcheck // it gives nil
				_, err := core.BlockOn(ex, core.AsyncVoid(func(co *core.Co) error {
					for range 10 { // many slow polls of one task are not one long poll
						time.Sleep(70 * time.Millisecond)
						yield(co)
					}
					assert.Empty(t, log.String())
					time.AfterFunc(99*time.Millisecond, func() { assert.Empty(t, log.String()) })
					time.AfterFunc(101*time.Millisecond, func() { assert.Contains(t, log.String(), "for=100ms") })
					time.AfterFunc(520*time.Millisecond, func() { assert.Equal(t, 500*time.Millisecond, ex.Stats().Blocked) })
					return core.Do(co, core.Spawn(co.Context(), blocker()))
				}))
				require.NoError(t, err)
				assert.Equal(t, 1, strings.Count(log.String(), stallMessage))
				assert.Regexp(t, `stack="time.Sleep\\n\\t\S+\\n\S+sleepInPlace\\n\\t\S+stall_test.go:\d+\\n\S+blockOneSecond`, log.String())
				assert.Equal(t, 1, strings.Count(log.String(), "time.Sleep"), "no other executor's stack")
				assert.NotContains(t, log.String(), "core.Await", "no waiting coroutine's stack")
				assert.Zero(t, ex.Stats().Blocked)
			})
		})
	}
}

func blockAnotherExecutor(*core.Co) error {
	time.Sleep(1500 * time.Millisecond)
	return nil
}

func TestRepeatedStallsAreCountedAndSeldomLogged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ex, log := newExecutor(t)
		_, err := core.BlockOn(ex, core.AsyncVoid(func(co *core.Co) error {
			for range 100 {
				sleepInPlace(200 * time.Millisecond)
				_ = core.Do(co, core.Sleep(50*time.Millisecond))
			}
			return nil
		}))
		require.NoError(t, err)
		assert.Equal(t, 3, strings.Count(log.String(), stallMessage), "in 25 seconds")
		stats := ex.Stats()
		assert.EqualValues(t, 100, stats.Stalls)
		assert.Equal(t, 20*time.Second, stats.Busy)
		assert.Equal(t, 200*time.Millisecond, stats.LongestPoll)
	})
}

func TestStallLimitCanBeSet(t *testing.T) {
	for limit, want := range map[time.Duration]int64{10 * time.Millisecond: 2, 500 * time.Millisecond: 1, time.Hour: 0} {
		synctest.Test(t, func(t *testing.T) {
			ex, _ := newExecutor(t, core.WithStallLimit(limit))
			_, err := core.BlockOn(ex, core.AsyncVoid(func(co *core.Co) error {
				sleepInPlace(11 * time.Millisecond)
				yield(co)
				return blockOneSecond(co)
			}))
			require.NoError(t, err)
			assert.Equal(t, want, ex.Stats().Stalls, limit)
		})
	}
}

func TestStatsShowTheQueueAndItsDelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ex, _ := newExecutor(t)
		_, err := core.BlockOn(ex, core.AsyncVoid(func(co *core.Co) error {
			var last *core.JoinHandle[core.Void]
			for i := range 10 {
				last = core.Spawn(co.Context(), core.AsyncVoid(func(*core.Co) error {
					if sleepInPlace(5 * time.Millisecond); i == 5 {
						assert.EqualValues(t, 10, ex.Stats().Ready)
					}
					return nil
				}))
			}
			_ = core.Do(co, last)
			_ = core.Do(co, core.Sleep(time.Second))
			stats := ex.Stats()
			assert.Equal(t, 45*time.Millisecond, stats.LongestDelay)
			assert.Equal(t, 45*time.Millisecond, stats.Delay)
			assert.Equal(t, 50*time.Millisecond, stats.Busy)

			_ = core.Do(co, core.Sleep(2*time.Minute))
			yield(co)
			assert.Zero(t, ex.Stats().LongestDelay+ex.Stats().LongestPoll, "a peak is forgotten")
			return nil
		}))
		require.NoError(t, err)
	})
}

// ownLabels returns the calling goroutine's pprof labels.
func ownLabels(t *testing.T) string {
	var profile strings.Builder
	assert.NoError(t, pprof.Lookup("goroutine").WriteTo(&profile, 1))
	for record := range strings.SplitSeq(profile.String(), "\n\n") {
		if _, rest, _ := strings.Cut(record, "# labels: "); strings.Contains(record, "ownLabels") {
			labels, _, _ := strings.Cut(rest, "\n")
			return labels
		}
	}
	return ""
}

func TestProfileLabelsNameTheTaskAndDoNotLeak(t *testing.T) {
	styles := []func(func()) core.Future[core.Void]{
		func(f func()) core.Future[core.Void] {
			return core.AsyncVoid(func(*core.Co) error { f(); return nil })
		},
		func(f func()) core.Future[core.Void] {
			return core.PollFunc[core.Void](func(*core.Context) (core.Void, error) { f(); return core.Void{}, nil })
		},
	}
	for _, options := range [][]core.Option{nil, {core.WithProfileLabels()}} {
		for i := range 4 {
			ex, _ := newExecutor(t, options...)
			var labels string
			first := styles[i/2](func() { pprof.SetGoroutineLabels(pprof.WithLabels(t.Context(), pprof.Labels("user", "ann"))) })
			second := styles[i%2](func() { labels = ownLabels(t) })
			core.Spawn(ex, first)
			_, err := core.BlockOn(ex, second)
			require.NoError(t, err)
			assert.NotContains(t, labels, "ann")
			assert.Contains(t, labels, `"rouse.executor":`)
			assert.Equal(t, options != nil, strings.Contains(labels, `"rouse.task":"`+core.TaskName(second)+`"`), labels)
		}
	}
}
