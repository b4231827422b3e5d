package core_test

import (
	"errors"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
)

func TestBlockOnWaitsForEveryTask(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ex, _ := newExecutor(t)
		start := time.Now()
		core.Spawn(ex, core.Sleep(time.Second))
		core.Spawn(ex, core.Sleep(2*time.Second))
		v, err := core.BlockOn(ex, endsAt(1))
		require.NoError(t, err)
		assert.Equal(t, 1, v)
		assert.Equal(t, 2*time.Second, time.Since(start))
	})
}

func TestFailureOfBlockOnCancelsTheOthers(t *testing.T) {
	ex, _ := newExecutor(t)
	forever, boom := &probe{}, errors.New("boom")
	h := core.Spawn(ex, forever)
	_, err := core.BlockOn(ex, core.AsyncVoid(func(*core.Co) error { return boom }))
	assert.Equal(t, boom, err)
	_, err = h.Wait()
	assert.Equal(t, core.ErrCanceled, err)
	assert.Equal(t, 1, forever.cancels)

	_, err = core.BlockOn(ex, endsAt(1))
	assert.NoError(t, err, "the executor can run again")
}

func TestCloseCancelsWhatIsLeftAndWhatCleanUpSpawns(t *testing.T) {
	ex, _ := newExecutor(t)
	second := &probe{}
	var late *core.JoinHandle[int]
	h := core.Spawn(ex, &probe{cancel: func() { late = core.Spawn(ex, second) }})
	require.NoError(t, ex.Close())
	for _, h := range []*core.JoinHandle[int]{h, late, core.Spawn(ex, second)} {
		_, err := h.Wait()
		assert.Equal(t, core.ErrClosed, err)
	}
	_, err := core.BlockOn(ex, second)
	assert.ErrorIs(t, err, core.ErrCanceled)
	assert.Equal(t, [2]int{0, 3}, [2]int{second.polls, second.cancels})
	assert.Zero(t, ex.Stats().Tasks)
}

func TestSpawnRacingCloseCompletesEveryHandle(t *testing.T) {
	for round := range 200 {
		ex, _ := newExecutor(t)
		var wg sync.WaitGroup
		if round%2 == 0 {
			wg.Go(func() {
				_, err := core.BlockOn(ex, &probe{})
				assert.Equal(t, core.ErrClosed, err)
			})
		}
		for range 2 {
			wg.Go(func() {
				probes, handles := make([]probe, 20), make([]*core.JoinHandle[int], 20)
				for i := range probes {
					handles[i] = core.Spawn(ex, &probes[i])
					runtime.Gosched()
				}
				for i, h := range handles {
					_, err := h.Wait()
					assert.Equal(t, core.ErrClosed, err)
					assert.Equal(t, 1, probes[i].cancels)
				}
			})
			wg.Go(func() { assert.NoError(t, ex.Close()) })
		}
		wg.Wait()
	}
}

func TestCloseFromATaskDoesNotDeadlock(t *testing.T) {
	ex, _ := newExecutor(t)
	_, err := core.BlockOn(ex, core.AsyncVoid(func(co *core.Co) error {
		defer ex.Close()
		assert.NoError(t, ex.Close())
		return core.Do(co, &probe{})
	}))
	assert.Equal(t, core.ErrClosed, err)
}

func TestBlockOnMisuseIsAnError(t *testing.T) {
	ex, _ := newExecutor(t)
	other, _ := newExecutor(t)
	p := &probe{}
	nested := func() {
		for _, ex := range []*core.Executor{ex, other} {
			_, err := core.BlockOn(ex, p)
			assert.ErrorContains(t, err, "inside a task")
		}
	}
	_, err := core.BlockOn(ex, core.PollFunc[core.Void](func(cx *core.Context) (core.Void, error) {
		nested()
		var twice sync.WaitGroup
		twice.Go(func() {
			_, err := core.BlockOn(ex, p)
			assert.ErrorContains(t, err, "already running")
		})
		twice.Wait()
		return core.AsyncVoid(func(*core.Co) error { nested(); return nil }).Poll(cx)
	}))
	require.NoError(t, err)
	assert.Equal(t, [2]int{0, 5}, [2]int{p.polls, p.cancels})
}

func TestBlockOnFromALockedThreadAndThenAnUnlockedOne(t *testing.T) {
	ex, _ := newExecutor(t)
	var gate core.Shared[int]
	suspended := core.Async(func(co *core.Co) (int, error) { return core.Await(co, &gate) })
	runtime.LockOSThread()
	_, err := core.BlockOn(ex, core.PollFunc[error](func(cx *core.Context) (error, error) {
		_, err := suspended.Poll(cx)
		assert.Equal(t, core.ErrPending, err)
		return nil, nil
	}))
	runtime.UnlockOSThread()
	require.NoError(t, err)
	gate.Complete(3, nil)
	v, err := core.BlockOn(ex, suspended)
	require.NoError(t, err)
	assert.Equal(t, 3, v)
}

func TestNoWakeIsLostAsTheExecutorFallsAsleep(t *testing.T) {
	ex, _ := newExecutor(t)
	const rounds = 100_000
	wakers := make(chan core.Waker, 1)
	go func() {
		for w := range wakers {
			w.Wake()
		}
	}()
	defer close(wakers)
	_, err := core.BlockOn(ex, &probe{poll: func(p *probe, cx *core.Context) (int, error) {
		if p.polls == rounds {
			return 0, nil
		}
		wakers <- cx.Waker()
		return 0, core.ErrPending
	}})
	require.NoError(t, err)
}

func TestStats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ex, _ := newExecutor(t)
		core.Spawn(ex, core.Sleep(time.Hour))
		core.Spawn(ex, core.Sleep(time.Hour))
		core.Spawn(ex, core.AsyncVoid(waitForever))
		assert.EqualValues(t, 3, ex.Stats().Tasks)
		go core.BlockOn(ex, endsAt(1)) //nolint:errcheck // Close ends it
		synctest.Wait()
		assert.Equal(t, core.Stats{Tasks: 3, Spawned: 4, Polls: 4, Sleeps: 1, Timers: 2}, ex.Stats())
	})
}

func waitForever(co *core.Co) error { return core.Do(co, &probe{}) }

// brokenPoller fails every Wait.
type brokenPoller struct{ core.Poller }

var errBroken = errors.New("broken")

func (brokenPoller) Wait([]core.Event, time.Duration) (int, error) { return 0, errBroken }
func (brokenPoller) Notify() error                                 { return nil }
func (brokenPoller) Close() error                                  { return nil }

func TestPollerFailureEndsBlockOn(t *testing.T) {
	ex, _ := newExecutor(t, core.WithPoller(brokenPoller{}))
	p := &probe{}
	_, err := core.BlockOn(ex, p)
	assert.ErrorIs(t, err, errBroken)
	assert.Equal(t, 1, p.cancels)
}
