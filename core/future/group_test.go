package future_test

import (
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
)

func TestGroupGivesResultsAsTheyFinish(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		var g future.Group[int]
		defer g.Close()
		g.Spawn(co.Context(), after(5*time.Second, 5))
		g.Spawn(co.Context(), thenFail(core.Sleep(2*time.Second)))
		g.Spawn(co.Context(), after(time.Second, 1))
		g.Spawn(co.Context(), future.Then(core.Sleep(3*time.Second), func(core.Void) core.Future[int] { panic("child") }))
		g.Spawn(co.Context(), future.Map(core.Sleep(4*time.Second), func(core.Void) (int, error) { runtime.Goexit(); return 0, nil }))
		var got []any
		for g.Len() > 0 {
			// Waits that are cancelled lose nothing.
			switch v, err := core.Await(co, future.Timeout(300*time.Millisecond, g.Next())); err {
			case nil:
				got = append(got, v)
			case future.ErrTimeout:
			default:
				got = append(got, err.Error())
			}
		}
		assert.Equal(t, []any{1, "boom", "rouse: task panicked: child", "rouse: task called runtime.Goexit", 5}, got)
		assert.Same(t, future.ErrEmpty, core.Do(co, g.Next()))
		assert.NoError(t, core.Do(co, g.Join()))
	})
}

func TestGroupKeepsToItsLimitInOrder(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		g := future.Group[core.Void]{Limit: 3}
		defer g.Close()
		started, active, peak := 0, 0, 0
		for i := range 1000 {
			g.Spawn(co.Context(), core.AsyncVoid(func(co *core.Co) error {
				assert.Equal(t, i, started)
				started++
				active++
				peak = max(peak, active)
				defer func() { active-- }()
				return core.Do(co, core.Sleep(time.Duration(1+i%7)*time.Second))
			}))
		}
		// They go on though nobody takes their results.
		require.NoError(t, core.Do(co, core.Sleep(24*time.Hour)))
		assert.Equal(t, [3]int{1000, 0, 3}, [3]int{started, active, peak})
		assert.NoError(t, core.Do(co, g.Join()))
	})
}

func TestAChildThatPanicsMakesRoom(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		g := future.Group[int]{Limit: 1}
		defer g.Close()
		p := watch(panics())
		p.onCancel = func() { panic("again") }
		g.Spawn(co.Context(), p)
		g.Spawn(co.Context(), future.Ready(1))
		assert.ErrorIs(t, core.Do(co, g.Next()), errBoom)
		assert.NoError(t, core.Do(co, g.Next()))
	})
}

func TestNoChildOutlivesClose(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		g := future.Group[int]{Limit: 2}
		waiting, unpolled, queued, late := watch(after(time.Hour, 0)), watch(hog()), watch(hog()), watch(hog())
		g.Spawn(co.Context(), waiting)
		require.NoError(t, core.Do(co, core.Sleep(time.Second)))
		g.Spawn(co.Context(), unpolled)
		g.Spawn(co.Context(), queued)
		waiting.onCancel = func() { panic(errBoom) }

		assert.PanicsWithValue(t, errBoom, g.Close)
		g.Spawn(co.Context(), late)
		for range 2 {
			for _, p := range []*probe[int]{waiting, unpolled, queued, late} {
				assert.Equal(t, canceled, p.state())
			}
			g.Close()
			require.NoError(t, core.Do(co, core.Sleep(time.Second)))
		}
		assert.Zero(t, g.Len())
	})
}

func TestAChildMayUseAndCloseItsGroup(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		var g future.Group[int]
		grandchild := watch(after(time.Hour, 0))
		child := watch(core.Async(func(co *core.Co) (int, error) {
			g.Spawn(co.Context(), grandchild)
			g.Close()
			return core.Await(co, future.Never[int]())
		}))
		g.Spawn(co.Context(), child)
		assert.Same(t, future.ErrEmpty, core.Do(co, g.Next()))
		require.NoError(t, core.Do(co, core.Sleep(time.Second)))
		assert.Equal(t, [2]string{canceled, canceled}, [2]string{child.state(), grandchild.state()})
	})
}

func TestClosingTheExecutorCancelsQueuedChildren(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ex, g := newExecutor(t), future.Group[int]{Limit: 1}
		probes := []*probe[int]{watch(after(time.Hour, 0)), watch(hog()), watch(hog())}
		_, err := core.BlockOn(ex, core.AsyncVoid(func(co *core.Co) error {
			for _, p := range probes {
				g.Spawn(co.Context(), p)
			}
			return ex.Close()
		}))
		require.NoError(t, err)
		for _, p := range probes {
			assert.Equal(t, canceled, p.state())
		}
	})
}

func TestAGroupRefusesAnotherExecutor(t *testing.T) {
	var g future.Group[int]
	blockOn(t, func(co *core.Co) { g.Spawn(co.Context(), future.Ready(1)) })
	blockOn(t, func(co *core.Co) {
		assert.Same(t, core.ErrWrongExecutor, core.Do(co, g.Next()))
		assert.Same(t, core.ErrWrongExecutor, core.Do(co, g.Join()))
		assert.Panics(t, func() { g.Spawn(co.Context(), future.Ready(2)) })
	})
}

func TestTheStallLogNamesAGroupsChild(t *testing.T) {
	var log logBook
	inTask(t, func(t *testing.T, co *core.Co) {
		var g future.Group[int]
		g.Spawn(co.Context(), future.Timeout(time.Hour, core.Async(blocksTheExecutor)))
		assert.NoError(t, core.Do(co, g.Join()))
	}, core.WithLogger(log.logger()))
	assert.Contains(t, log.String(), "blocksTheExecutor")
}

func blocksTheExecutor(*core.Co) (int, error) {
	time.Sleep(time.Minute)
	return 0, nil
}
