package core_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/tasksync"
)

// runInBackground runs ex, which has tasks, until the test ends.
func runInBackground(ex *core.Executor) {
	started := make(chan core.Void)
	go core.BlockOn(ex, core.AsyncVoid(func(*core.Co) error { close(started); return nil })) //nolint:errcheck // Close ends it
	<-started
}

// dumpOf returns the group of a task that runs f.
func dumpOf[T any](t *testing.T, f core.Future[T]) core.TaskGroup {
	ex, _ := newExecutor(t)
	core.Spawn(ex, f)
	runInBackground(ex)
	synctest.Wait()
	dump := core.DumpTasks(ex)
	require.Empty(t, dump.Missing)
	require.Len(t, dump.Groups, 1)
	return dump.Groups[0]
}

// described never ends, and describes itself with a function.
type described func(d *core.Description)

func (f described) Poll(*core.Context) (int, error) { return 0, core.ErrPending }
func (f described) Describe(d *core.Description)    { f(d) }

func TestDumpSaysWhatFuturesWaitFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hour := func() core.Future[core.Void] { return core.Sleep(time.Hour) }
		waits := func(want string, g core.TaskGroup) {
			t.Helper()
			assert.Equal(t, want+"\n", g.Where)
			assert.Equal(t, core.TaskWaiting, g.State, want)
		}
		var locked tasksync.Mutex
		locked.TryLock()
		permits := tasksync.NewSemaphore(2)
		permits.TryAcquire(1)
		many := make([]core.Future[core.Void], 1000)
		for i := range many {
			many[i] = hour()
		}

		waits("*core_test.probe", dumpOf(t, &probe{}))
		assert.Equal(t, core.TaskForgotten, dumpOf(t, future.Select2(nil, future.Never[int](), future.Never[int]())).State)
		waits("the result of a Shared", dumpOf(t, new(core.Shared[int])))
		waits("the tick of an Interval", dumpOf(t, core.NewInterval(time.Hour).Tick()))
		waits("a lock", dumpOf(t, locked.Lock()))
		waits("permits of a Semaphore", dumpOf(t, permits.Acquire(2)))
		waits("a receive from a Go channel", dumpOf(t, future.NewReceiver(make(chan int)).Recv()))
		waits("until a context ends\n  a timer", dumpOf(t, future.WithContext(context.Background(), hour())))
		waits("all of\n  a timer", dumpOf(t, future.Join(future.Ready(1), hour())))
		waits("a lock", dumpOf(t, future.Then(future.Ready(1), func(int) tasksync.AcquireFuture { return locked.Lock() })))
		waits("the first of\n  a timer\n  a lock", dumpOf(t, future.Race(hour(), locked.Lock())))
		waits("all of"+strings.Repeat("\n  a timer", 8)+"\n  and more", dumpOf(t, future.JoinAll(many)))
		waits("a select of\n  with a time limit\n    a lock\n  nothing: future.Never",
			dumpOf(t, future.Select2(nil, future.Timeout(time.Hour, locked.Lock()), future.Never[int]())))
	})
}

func TestDumpNamesTheTaskThatIsAwaited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ex, _ := newExecutor(t)
		core.Spawn(ex, core.Spawn(ex, &probe{}))
		runInBackground(ex)
		assert.Contains(t, core.DumpTasks(ex).String(), "the end of the task *core_test.probe\n")
	})
}

func TestDumpOutlivesFaultyDescriptions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		assert.Equal(t, "so far\n  (Describe panicked: oops)\n", dumpOf(t, described(func(d *core.Description) {
			d.Add("so far")
			panic("oops")
		})).Where)
		assert.Equal(t, "core_test.described\n", dumpOf(t, described(func(*core.Description) {})).Where)

		var endless described
		endless = func(d *core.Description) { d.Add("again"); core.Describe(d, endless) }
		assert.True(t, strings.HasSuffix(dumpOf(t, endless).Where, "(the rest is left out)\n"))
	})
}

func TestDumpLeavesCoroutinesAsTheyWere(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ex, _ := newExecutor(t)
		p := endsAt(2)
		h := core.Spawn(ex, core.Async(func(co *core.Co) (int, error) {
			return core.Await(co, core.Async(func(co *core.Co) (int, error) { return core.Await(co, p) }))
		}))
		runInBackground(ex)
		for range 2 {
			assert.Regexp(t, `^core_test.TestDump.* \(dump_test.go:\d+\)\n  core_test.TestDump.* \(dump_test.go:\d+\)\n    \*core_test.probe\n$`,
				core.DumpTasks(ex).Groups[0].Where)
		}
		assert.Equal(t, 1, p.polls)
		p.waker.Wake()
		n, err := h.Wait()
		require.NoError(t, err)
		assert.Equal(t, 2, n)
	})
}

// Only the last poll counts, and no task inherits the record of one that has ended.
func TestDumpKeepsEachTasksOwnWaitAndLabel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ex, _ := newExecutor(t)
		for i := range 8 {
			core.Spawn(ex, core.AsyncVoid(func(co *core.Co) error {
				co.Context().SetLabel("replaced")
				co.Context().SetLabel(fmt.Sprint(i))
				if i == 7 {
					co.Context().SetLabel("")
				}
				if err := core.Do(co, core.Sleep(time.Duration(i+1)*time.Minute)); i%2 == 0 {
					return err
				}
				return core.Do(co, described(func(d *core.Description) { d.Add("no waker") }))
			}))
		}
		runInBackground(ex)
		time.Sleep(10 * time.Minute)
		assert.Regexp(t, `^4 tasks in all

4 tasks forgotten for 2m0s to 8m0s: .*
.*
      no waker
    labels: "1" \(8m0s\), "3" \(6m0s\), "5" \(4m0s\)
$`, core.DumpTasks(ex).String())
	})
}

func TestDumpOfExecutorThatCannotAnswer(t *testing.T) {
	idle, _ := newExecutor(t)
	closed, _ := newExecutor(t)
	require.NoError(t, closed.Close())
	missing := core.DumpTasks(idle, closed).Missing
	require.Len(t, missing, 2)
	assert.ErrorContains(t, missing[0].Err, "not running")
	assert.ErrorIs(t, missing[1].Err, core.ErrClosed)
	assert.Zero(t, idle.Stats().Tasks)

	run(t, func(co *core.Co) error {
		assert.ErrorIs(t, core.DumpTasks(co.Context().Executor()).Missing[0].Err, core.ErrInsideTask)
		return nil
	})
}

func TestLargeDumpLetsOtherTasksRun(t *testing.T) {
	const tasks = 100_000
	ex, _ := newExecutor(t)
	var inARow, most int // descriptions between two polls of another task
	for range tasks {
		core.Spawn(ex, described(func(d *core.Description) { inARow++; d.Add("one of many") }))
	}
	core.Spawn(ex, core.PollFunc[int](func(cx *core.Context) (int, error) {
		inARow, most = 0, max(most, inARow)
		cx.Waker().Wake()
		return 0, core.ErrPending
	}))
	runInBackground(ex)
	dump := core.DumpTasks(ex)
	require.NoError(t, ex.Close())

	require.Len(t, dump.Groups, 2)
	assert.Equal(t, tasks, dump.Groups[0].Count)
	assert.Equal(t, core.TaskReady, dump.Groups[1].State)
	assert.Positive(t, most)
	assert.Less(t, most, tasks/2)
}
