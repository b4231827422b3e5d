package future_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/tasksync"
)

func TestSelectSaysWhichArmFinished(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		var sel future.Selector
		for _, want := range []future.Choice[int, string, bool, rune]{
			{Arm: future.First, First: 1},
			{Arm: future.Second, Second: "2"},
			{Arm: future.Third, Third: true},
			{Arm: future.Fourth, Fourth: '4'},
		} {
			for _, wantErr := range []error{nil, errBoom} {
				a, b, c, d := new(core.Shared[int]), new(core.Shared[string]), new(core.Shared[bool]), new(core.Shared[rune])
				time.AfterFunc(time.Second, map[future.Arm]func(){
					future.First:  func() { a.Complete(1, wantErr) },
					future.Second: func() { b.Complete("2", wantErr) },
					future.Third:  func() { c.Complete(true, wantErr) },
					future.Fourth: func() { d.Complete('4', wantErr) },
				}[want.Arm])
				won, err := core.Await(co, future.Select4(&sel, a, b, c, d))
				assert.Equal(t, want, won)
				assert.Equal(t, wantErr, err)
			}
		}
	})
}

func TestSelectSharesWinsEvenlyAmongReadyArms(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		var sel future.Selector
		wins := map[future.Arm]int{}
		for range 3000 {
			won, err := core.Await(co, future.Select4(&sel, costly(1, 0), future.Ready(0), future.Never[int](), costly(1, 0)))
			require.NoError(t, err)
			wins[won.Arm]++
		}
		assert.Equal(t, map[future.Arm]int{future.First: 1000, future.Second: 1000, future.Fourth: 1000}, wins)
	})
}

func TestSelectWithoutASelectorFavoursNoArm(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		wins := map[future.Arm]int{}
		for range 3000 {
			won, err := core.Await(co, future.Select3(nil, future.Ready(0), future.Ready(0), future.Ready(0)))
			require.NoError(t, err)
			wins[won.Arm]++
		}
		for arm := future.First; arm <= future.Third; arm++ {
			assert.InDelta(t, 1000, wins[arm], 250) // ten standard deviations
		}
	})
}

func TestLosingArmsConsumeNothing(t *testing.T) {
	const n = 500
	inTask(t, func(t *testing.T, co *core.Co) {
		tasks, goroutines := tasksync.NewChan[int](n), make(chan int, n)
		for i := range n {
			require.NoError(t, tasks.TrySend(i))
			goroutines <- i
		}
		rx := future.NewReceiver(goroutines)
		var sel future.Selector
		for first, second := 0, 0; first+second < 2*n; {
			won, err := core.Await(co, future.Select2(&sel, tasks.Recv(), rx.Recv()))
			require.NoError(t, err)
			if won.Arm == future.First {
				require.Equal(t, first, won.First)
				first++
			} else {
				require.Equal(t, second, won.Second)
				second++
			}
		}
	})
}

func TestASelectLoopThatNeverWaitsLetsOtherTasksRun(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		other := core.Spawn(co.Context(), future.Ready(0))
		var sel future.Selector
		for range 2000 {
			won, err := core.Await(co, future.Select2(&sel, future.Ready(0), other))
			require.NoError(t, err)
			if won.Arm == future.Second {
				return
			}
		}
		t.Error("the other task never ran")
	})
}

func TestASelectorMayServeOverlappingSelects(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		var sel future.Selector
		early := future.Select2(&sel, after(time.Second, 1), after(time.Hour, 2))
		late := future.Select2(&sel, after(time.Hour, 3), after(time.Second, 4))
		both, err := core.Await(co, future.Join(early, late))
		require.NoError(t, err)
		assert.Equal(t, [2]int{1, 4}, [2]int{both.First.First, both.Second.Second})
	})
}

func TestAKeptArmLivesAcrossRoundsAndWinsOnce(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		p := watch(after(2500*time.Millisecond, 7))
		job, ticks := future.Keep(p), core.NewInterval(time.Second)
		var sel future.Selector
		var got []int
		for range 5 {
			won, err := core.Await(co, future.Select2(&sel, job, ticks.Tick()))
			require.NoError(t, err)
			got = append(got, won.First)
		}
		job.Stop()
		assert.Equal(t, []int{0, 0, 7, 0, 0}, got)
		assert.Equal(t, finished, p.state())
	})
}

func TestStopCancelsAKeptFutureOnce(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		p := watch(after(time.Hour, 7))
		job := future.Keep(p)
		assert.Equal(t, future.ErrTimeout, core.Do(co, future.Timeout(time.Second, job)))
		assert.Equal(t, running, p.state())
		job.Stop()
		job.Stop()
		assert.Equal(t, canceled, p.state())
	})
}

func TestEachOfEightArmsHasItsTurn(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		var sel future.Selector
		var sum future.Choice8[int, int, int, int, int, int, int, int]
		r := future.Ready[int]
		for range 8 {
			won, err := core.Await(co, future.Select8(&sel, r(1), r(2), r(3), r(4), r(5), r(6), r(7), r(8)))
			assert.NoError(t, err)
			assert.EqualValues(t, won.Arm, won.First+won.Second+won.Third+won.Fourth+won.Fifth+won.Sixth+won.Seventh+won.Eighth)
			sum.Arm += won.Arm
		}
		assert.EqualValues(t, 36, sum.Arm)
	})
}
