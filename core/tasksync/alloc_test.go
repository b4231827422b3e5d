//go:build !race

package tasksync_test

import (
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/tasksync"
)

// cycle lines up waiters, lets the first finish and cancels the rest, as the
// arms of a select are.
func cycle[T any, F interface {
	core.Future[T]
	core.Canceler
}](t *testing.T, co *core.Co, next func() F, give func()) {
	for _, waiters := range []int{1, 2, 20} {
		line, tasks := make([]F, waiters), make([]probe, waiters)
		contexts := make([]*core.Context, waiters)
		for i := range contexts {
			contexts[i] = co.Context().WithWaker(&tasks[i])
		}
		contexts[0] = co.Context()
		assert.Zero(t, testing.AllocsPerRun(100, func() {
			for i := range line {
				line[i] = next()
				_, _ = line[i].Poll(contexts[i])
			}
			give()
			if err := core.Do(co, line[0]); err != nil {
				t.Error(err)
			}
			for _, f := range line[1:] {
				f.Cancel()
			}
		}), "%T with %d waiters", line[0], waiters)
	}
}

func TestAllocNothingToWaitFinishOrCancel(t *testing.T) {
	inTask(t, func(co *core.Co) {
		ch := tasksync.NewChan[string](1)
		cycle(t, co, ch.Recv, func() { _ = ch.TrySend("value") })
		require.NoError(t, ch.TrySend("value"))
		cycle(t, co, func() tasksync.SendFuture[string] { return ch.Send("value") }, func() { _, _ = ch.TryRecv() })
		b := tasksync.NewBroadcast[string](1)
		cycle(t, co, b.Subscribe().Recv, func() { _ = b.Publish("value") })
		var mu tasksync.Mutex
		require.True(t, mu.TryLock())
		cycle(t, co, mu.Lock, mu.Unlock)
		var n tasksync.Notify
		cycle(t, co, n.Notified, n.NotifyOne)
		cycle(t, co, n.Notified, n.NotifyAll)
	})
}

func TestAllocLittleForABurst(t *testing.T) {
	ch, ctx := tasksync.NewChan[int](500), t.Context()
	assert.LessOrEqual(t, testing.AllocsPerRun(100, func() {
		for ch.Len() < ch.Cap() {
			_ = ch.Send(1).Wait(ctx)
		}
		for ch.Len() > 0 {
			_, _ = ch.Recv().Wait(ctx)
		}
	}), 6.0)
}

// keptBy returns the live bytes that were allocated under f. Unlike liveBytes, it
// leaves out what other goroutines and the runtime's new threads take meanwhile.
func keptBy(f func()) (bytes int) {
	defer func(rate int) { runtime.MemProfileRate = rate }(runtime.MemProfileRate)
	runtime.MemProfileRate = 1
	f()
	liveBytes() // its collections also publish the profile

	var records []runtime.MemProfileRecord
	n, whole := runtime.MemProfile(nil, false)
	for !whole {
		records = make([]runtime.MemProfileRecord, 2*n)
		n, whole = runtime.MemProfile(records, false)
	}
	name := runtime.FuncForPC(reflect.ValueOf(f).Pointer()).Name()
	for _, record := range records[:n] {
		if slices.ContainsFunc(record.Stack(), func(pc uintptr) bool { return runtime.FuncForPC(pc-1).Name() == name }) {
			bytes += int(record.InUseBytes())
		}
	}
	return bytes
}

func TestAllocIdleChannelIsSmallAfterABurst(t *testing.T) {
	inTask(t, func(co *core.Co) {
		channels := make([]*tasksync.Chan[[]byte], 5000)
		each := keptBy(func() {
			for i := range channels {
				ch := tasksync.NewChan[[]byte](256)
				for ch.TrySend(nil) == nil {
				}
				for ch.Len() > 0 {
					_, _ = ch.TryRecv()
				}
				_, err := ch.Recv().Poll(co.Context())
				require.Equal(t, core.ErrPending, err)
				channels[i] = ch
			}
		}) / len(channels)
		assert.LessOrEqual(t, each, 96)
		assert.GreaterOrEqual(t, each, int(reflect.TypeFor[tasksync.Chan[[]byte]]().Size()), "the profile has missed some")
		runtime.KeepAlive(channels)
	})
}

func TestAllocMemoryReturnsAfterAMillionWaiters(t *testing.T) {
	inTask(t, func(co *core.Co) {
		var n tasksync.Notify
		join := func() tasksync.NotifiedFuture {
			f := n.Notified()
			_, _ = f.Poll(co.Context().WithWaker(new(probe)))
			return f
		}
		before := liveBytes()
		line := make([]tasksync.NotifiedFuture, 1_000_000)
		for i := range line {
			line[i] = join()
		}
		require.Greater(t, liveBytes()-before, 32*len(line), "they are not all in line")
		for _, f := range line[:len(line)/2] {
			f.Cancel()
		}
		n.NotifyAll()
		join() // two stay, so the queue never empties
		join()
		for _, f := range line[len(line)/2:] {
			if err := core.Do(co, f); err != nil {
				t.Error(err)
			}
		}
		assert.Less(t, liveBytes()-before, 64<<10)
		runtime.KeepAlive(&n)
	})
}

func TestAllocPollingAfreshTakesNoMoreMemory(t *testing.T) {
	eachResource(t, func(t *testing.T, co *core.Co, r resource) {
		before := liveBytes()
		for range 20_000 {
			_, err := r.wait().Poll(co.Context())
			require.Equal(t, core.ErrPending, err)
		}
		assert.Less(t, liveBytes()-before, 32<<10)
		runtime.KeepAlive(r)
	})
}

func TestAllocEndedTasksLeaveTheLine(t *testing.T) {
	eachResource(t, func(t *testing.T, co *core.Co, r resource) {
		lineUp(t, co, r, 1) // so that they are not at its front
		before := liveBytes()
		for range 10_000 {
			task := core.Spawn(co.Context(), afresh(r))
			yield(co)
			task.Abort()
		}
		assert.Less(t, liveBytes()-before, 64<<10)
		runtime.KeepAlive(r)
	})
}

func TestAllocNotifyAllIsNotKeptForEndedTasks(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, co *core.Co) {
		var n tasksync.Notify
		round := func() {
			tasks := make([]*core.JoinHandle[core.Void], 4000)
			for i := range tasks {
				tasks[i] = core.Spawn(co.Context(), n.Notified())
			}
			yield(co)
			n.NotifyAll()
			for _, task := range tasks {
				task.Abort()
			}
			sleep(t, co)
		}
		before := liveBytes()
		round()
		require.Greater(t, liveBytes()-before, 400<<10, "the news was not kept")
		n.NotifyAll()
		assert.Less(t, liveBytes()-before, 100<<10)
		runtime.KeepAlive(&n)
	})
}

func TestAllocQuietBroadcastForgetsSubscriptions(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, co *core.Co) {
		b := tasksync.NewBroadcast[int](1)
		stays, before := core.Spawn(co.Context(), b.Subscribe().Recv()), liveBytes()
		for range 10_000 {
			task := core.Spawn(co.Context(), core.PollFunc[int](b.Subscribe().Recv().Poll))
			sleep(t, co)
			task.Abort()
		}
		assert.Less(t, liveBytes()-before, 64<<10)
		require.NoError(t, b.Publish(1))
		assert.NoError(t, core.Do(co, stays))
	})
}

func TestAllocRecvFutureIsTwoWords(t *testing.T) {
	assert.LessOrEqual(t, reflect.TypeFor[tasksync.RecvFuture[[]byte]]().Size(), uintptr(16))
}

func TestAllocReceivedValueIsLetGo(t *testing.T) {
	ch := tasksync.NewChan[[]byte](2)
	before := liveBytes()
	require.NoError(t, ch.TrySend(make([]byte, 1<<20)))
	_, err := ch.TryRecv()
	require.NoError(t, err)
	assert.Less(t, liveBytes()-before, 64<<10)
	runtime.KeepAlive(ch)
}
