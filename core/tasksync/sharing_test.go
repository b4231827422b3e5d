package tasksync_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
)

// sleep lets everything happen that is going to.
func sleep(t *testing.T, co *core.Co) { require.NoError(t, core.Do(co, core.Sleep(time.Minute))) }

// giveAndAwait lets one wait finish, and returns how long f then takes.
func giveAndAwait[T any, F core.Future[T]](t *testing.T, co *core.Co, r resource, f F) time.Duration {
	start := time.Now()
	r.give()
	require.NoError(t, core.Do(co, f))
	return time.Since(start)
}

func TestPollingAfreshKeepsOnePlace(t *testing.T) {
	eachLine(t, func(t *testing.T, co *core.Co, r resource) {
		first, second := core.Spawn(co.Context(), afresh(r)), core.Spawn(co.Context(), r.wait())
		third := core.Spawn(co.Context(), afresh(r))
		sleep(t, co)
		for _, task := range []*core.JoinHandle[core.Void]{first, second, third} {
			assert.Zero(t, giveAndAwait(t, co, r, task))
		}
		r.give()
		assert.True(t, r.try(), "a place was left behind")
	})
}

func TestTaskThatEndsInLineHoldsNobodyUp(t *testing.T) {
	eachResource(t, func(t *testing.T, co *core.Co, r resource) {
		ends, stays := core.Spawn(co.Context(), afresh(r)), core.Spawn(co.Context(), r.wait())
		sleep(t, co)
		ends.Abort()
		sleep(t, co)
		assert.Zero(t, giveAndAwait(t, co, r, stays))
	})
}

func TestGrantOfAnEndedTaskIsPassedOn(t *testing.T) {
	eachResource(t, func(t *testing.T, co *core.Co, r resource) {
		ends, stays := core.Spawn(co.Context(), afresh(r)), core.Spawn(co.Context(), r.wait())
		sleep(t, co)
		ends.Abort()
		assert.LessOrEqual(t, giveAndAwait(t, co, r, stays), 100*time.Millisecond)

		ends = core.Spawn(co.Context(), afresh(r))
		sleep(t, co)
		ends.Abort()
		r.give()
		sleep(t, co)
		assert.True(t, r.try())
	})
}

func TestWaiterThatIsNotPolledLosesItsGrantButNotItsTurn(t *testing.T) {
	eachLine(t, func(t *testing.T, co *core.Co, r resource) {
		slow, task := lineUp(t, co, r, 1)
		var others []*core.JoinHandle[core.Void]
		for range 3 {
			others = append(others, core.Spawn(co.Context(), r.wait()))
		}
		sleep(t, co)
		for i, limit := range []time.Duration{100 * time.Millisecond, 150 * time.Millisecond} {
			assert.InDelta(t, limit, giveAndAwait(t, co, r, others[i]), float64(5*time.Millisecond))
			require.Equal(t, core.ErrPending, slow[0].poll(co, &task[0]))
			sleep(t, co)
		}
		r.give()
		assert.NoError(t, slow[0].poll(co, &task[0]))
		assert.Zero(t, giveAndAwait(t, co, r, others[2]))
	})
}

func TestGrantExpiresForACallerThatNeverWaits(t *testing.T) {
	eachLine(t, func(t *testing.T, co *core.Co, r resource) {
		_, err := r.wait().Poll(co.Context())
		require.Equal(t, core.ErrPending, err)
		r.give()
		sleep(t, co)
		assert.False(t, r.try(), "it expired although nobody else wanted it")
		sleep(t, co)
		assert.True(t, r.try())
	})
}

func TestTwoWaitsOfOneTaskBothFinish(t *testing.T) {
	eachResource(t, func(t *testing.T, co *core.Co, r resource) {
		for _, both := range [][2]core.Future[core.Void]{{r.wait(), r.wait()}, {afresh(r), afresh(r)}} {
			task := core.Spawn(co.Context(), future.Join(both[0], both[1]))
			sleep(t, co)
			r.give()
			sleep(t, co)
			assert.Zero(t, giveAndAwait(t, co, r, task))
		}
	})
}

func TestOneOfTwoWaitsOfATaskGivesUp(t *testing.T) {
	eachResource(t, func(t *testing.T, co *core.Co, r resource) {
		for leaves := range 2 {
			waits := []wait{r.wait(), r.wait()}
			task := core.Spawn(co.Context(), core.AsyncVoid(func(co *core.Co) error {
				for _, w := range waits {
					_, err := w.Poll(co.Context())
					assert.Equal(t, core.ErrPending, err)
				}
				polled := false
				return core.Do(co, core.PollFunc[core.Void](func(cx *core.Context) (core.Void, error) {
					if polled {
						return waits[1-leaves].Poll(cx)
					}
					polled = true
					waits[leaves].Cancel()
					return core.Void{}, core.ErrPending
				}))
			}))
			sleep(t, co)
			assert.Zero(t, giveAndAwait(t, co, r, task))
		}
	})
}

func TestKeptWaitDoesNotHoldUpItsOwnTask(t *testing.T) {
	eachResource(t, func(t *testing.T, co *core.Co, r resource) {
		for limit, inner := range map[time.Duration]core.Future[[]core.Void]{
			0:                      core.Async(func(co *core.Co) ([]core.Void, error) { return nil, core.Do(co, r.wait()) }),
			105 * time.Millisecond: future.JoinAll([]wait{r.wait()}), // which has a waker of its own
		} {
			kept := future.Keep(inner)
			require.Equal(t, future.ErrTimeout, core.Do(co, future.Timeout(time.Second, kept)))
			assert.LessOrEqual(t, giveAndAwait(t, co, r, r.wait()), limit)
			time.AfterFunc(time.Second, r.give)
			require.NoError(t, core.Do(co, kept))
			sleep(t, co)
		}
	})
}

func TestCancelWakesNoOtherWaiter(t *testing.T) {
	eachResource(t, func(t *testing.T, co *core.Co, r resource) {
		waits, tasks := lineUp(t, co, r, 50)
		for _, w := range waits {
			w.cancel()
		}
		assert.Equal(t, make([]probe, len(tasks)), tasks)
	})
}

func TestAResultCostsOneOperationAndAWaitNone(t *testing.T) {
	eachResource(t, func(t *testing.T, co *core.Co, r resource) {
		n := 0
		for ; co.Context().Proceed(); n++ {
			w := r.wait()
			_, err := w.Poll(co.Context())
			require.Equal(t, core.ErrPending, err)
			r.give()
			require.NoError(t, core.Do(co, w))
		}
		assert.Equal(t, 128, n)
	})
}

func TestStalledExecutorKeepsItsGrants(t *testing.T) {
	eachLine(t, func(t *testing.T, co *core.Co, r resource) {
		var order []int
		for i := range 3 {
			core.Spawn(co.Context(), core.AsyncVoid(func(co *core.Co) error {
				err := core.Do(co, r.wait())
				order = append(order, i)
				return err
			}))
		}
		for range 3 {
			sleep(t, co)
			r.give()
			time.Sleep(500 * time.Millisecond)
		}
		sleep(t, co)
		assert.Equal(t, []int{0, 1, 2}, order)
	})
}

func TestRunningTaskKeepsItsGrant(t *testing.T) {
	eachLine(t, func(t *testing.T, co *core.Co, r resource) {
		waits, tasks := lineUp(t, co, r, 2)
		r.give()
		time.Sleep(500 * time.Millisecond)
		assert.Zero(t, tasks[1].wakes)
		assert.NoError(t, waits[0].poll(co, &tasks[0]))
	})
}

func TestTaskThatIsAlwaysQueuedLosesAGrantThatItIgnores(t *testing.T) {
	eachLine(t, func(t *testing.T, co *core.Co, r resource) {
		waits, tasks := lineUp(t, co, r, 2)
		r.give()
		for range 20 {
			time.Sleep(10 * time.Millisecond)
			yield(co)
		}
		assert.NoError(t, waits[1].poll(co, &tasks[1]))
	})
}

func TestExpiredWaitersReturnInOrderOfArrival(t *testing.T) {
	eachLine(t, func(t *testing.T, co *core.Co, r resource) {
		waits, wakers := []wait{r.wait(), r.wait(), r.wait(), r.wait()}, make([]deafWaker, 4)
		poll := func(i int) error {
			_, err := waits[i].Poll(co.Context().WithWaker(&wakers[i]))
			return err
		}
		for i := range waits {
			require.Equal(t, core.ErrPending, poll(i))
		}
		r.give()
		sleep(t, co)
		require.NoError(t, poll(3))
		for _, i := range []int{1, 0, 2} {
			require.Equal(t, core.ErrPending, poll(i))
		}
		for i := range 3 {
			r.give()
			require.NoError(t, poll(i))
		}
	})
}

// A deafWaker, unlike a probe, may be woken by the goroutine that expires grants.
type deafWaker byte

func (*deafWaker) Wake() {}

func TestWaitsDroppedByFinishedRacesHoldNobodyUp(t *testing.T) {
	eachLine(t, func(t *testing.T, co *core.Co, r resource) {
		for range 5 {
			require.NoError(t, core.Do(co, future.Race(afresh(r), core.Sleep(time.Second))))
		}
		assert.Zero(t, giveAndAwait(t, co, r, r.wait()))
	})
}

func TestKeptWaitKeepsItsPlaceFromRaceToRace(t *testing.T) {
	eachLine(t, func(t *testing.T, co *core.Co, r resource) {
		kept := future.Keep(r.wait())
		for range 2 {
			require.NoError(t, core.Do(co, future.Race[core.Void](kept, core.Sleep(time.Second))))
		}
		_, later := lineUp(t, co, r, 1)
		assert.Zero(t, giveAndAwait(t, co, r, kept))
		assert.Zero(t, later[0].wakes)
	})
}
