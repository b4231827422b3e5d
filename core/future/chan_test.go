package future_test

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
)

// begin polls f once, and expects it to wait.
func begin[T any](t *testing.T, co *core.Co, f core.Future[T]) core.Future[T] {
	_, err := f.Poll(co.Context())
	require.Same(t, core.ErrPending, err)
	return f
}

func TestACancelledReceiveLeavesTheChannelAlone(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		ch := make(chan int, 1)
		core.Cancel(begin(t, co, future.NewReceiver(ch).Recv()))
		ch <- 1
		synctest.Wait()
		assert.Len(t, ch, 1)
	})
}

func TestAValueThatArrivesJustBeforeCancelIsKept(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		ch := make(chan int)
		rx := future.NewReceiver(ch)
		for _, take := range []func() int{
			func() int { v, _ := core.Await(co, rx.Recv()); return v },
			func() int { v, _ := rx.TryRecv(); return v },
		} {
			f := begin(t, co, rx.Recv())
			ch <- 7
			core.Cancel(f)
			assert.Equal(t, 7, take())
			_, ok := rx.TryRecv()
			assert.False(t, ok)
		}
	})
}

func TestCancellingOneReceiveLeavesTheOthersWaiting(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		ch := make(chan int)
		rx := future.NewReceiver(ch)
		others := []*core.JoinHandle[int]{core.Spawn(co.Context(), rx.Recv()), core.Spawn(co.Context(), rx.Recv())}
		assert.Equal(t, future.ErrTimeout, core.Do(co, future.Timeout(time.Second, rx.Recv())))
		go func() { ch <- 1; ch <- 2 }()
		got, err := core.Await(co, future.JoinAll(others))
		assert.NoError(t, err)
		assert.ElementsMatch(t, []int{1, 2}, got)
	})
}

// afresh makes a new receive for each poll, and cancels none.
func afresh(rx *future.Receiver[int]) core.Future[int] {
	return core.PollFunc[int](func(cx *core.Context) (int, error) { return rx.Recv().Poll(cx) })
}

func TestReceiversAreServedInOrderAndWokenOnlyForAValue(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		ch := make(chan int)
		rx := future.NewReceiver(ch)
		var waits []*probe[int]
		var tasks []*core.JoinHandle[int]
		for i := range 100 {
			waits = append(waits, watch[int](rx.Recv()))
			tasks = append(tasks, core.Spawn(co.Context(), waits[i]))
		}
		for i := range tasks {
			assert.Equal(t, future.ErrTimeout, core.Do(co, future.Timeout(time.Second, rx.Recv())))
			ch <- i
			v, err := core.Await(co, tasks[i])
			require.NoError(t, err)
			assert.Equal(t, [2]int{i, 2}, [2]int{v, waits[i].polls})
		}
		synctest.Wait()
		select {
		case ch <- 0:
			t.Error("a goroutine receives although no task waits")
		default:
		}
	})
}

func TestAReceiveMayBePolledAfresh(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		ch := make(chan int)
		rx := future.NewReceiver(ch)
		ends := core.Spawn(co.Context(), afresh(rx))
		require.NoError(t, core.Do(co, core.Sleep(time.Second)))
		ends.Abort()
		time.AfterFunc(time.Second, func() { ch <- 1; ch <- 2 })
		got, err := core.Await(co, future.Join(afresh(rx), afresh(rx)))
		require.NoError(t, err)
		assert.ElementsMatch(t, []int{1, 2}, []int{got.First, got.Second})
	})
}

func TestDiscardedValuesComeFirst(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		ch := make(chan int, 1)
		rx := future.NewReceiver(ch)
		waiter := core.Spawn(co.Context(), rx.Recv())
		require.NoError(t, core.Do(co, core.Sleep(time.Second)))
		core.Discard(rx.Recv(), 1)
		v, err := core.Await(co, waiter)
		require.NoError(t, err)
		assert.Equal(t, 1, v)

		ch <- 4
		core.Discard(rx.Recv(), 3)
		core.Discard(rx.Recv(), 2)
		for want := 2; want <= 4; want++ {
			v, _ := rx.TryRecv()
			assert.Equal(t, want, v)
		}
	})
}

func TestAReceiveCostsOneOperation(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		ch := make(chan int, 1)
		rx, n := future.NewReceiver(ch), 0
		for ; co.Context().Proceed(); n++ {
			ch <- 1
			require.NoError(t, core.Do(co, rx.Recv()))
		}
		assert.Equal(t, 128, n)
	})
}

func TestAChannelThatIsAlwaysReadyLetsOtherTasksRun(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		ch, other := make(chan int, 1), watch(future.Ready(0))
		core.Spawn(co.Context(), other)
		rx := future.NewReceiver(ch)
		for range 1000 {
			ch <- 1
			require.NoError(t, core.Do(co, rx.Recv()))
		}
		assert.Equal(t, finished, other.state())
	})
}

func TestClosedAndNilChannels(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		ch := make(chan int)
		rx := future.NewReceiver(ch)
		time.AfterFunc(time.Second, func() { close(ch) })
		assert.Same(t, future.ErrChanClosed, core.Do(co, rx.Recv()))
		assert.Same(t, future.ErrChanClosed, core.Do(co, rx.Recv()))
		assert.Same(t, future.ErrChanClosed, core.Do(co, future.Send(ch, 1)))

		var none chan int
		assert.Equal(t, future.ErrTimeout, core.Do(co, future.Timeout(time.Second, future.NewReceiver(none).Recv())))
		assert.Equal(t, future.ErrTimeout, core.Do(co, future.Timeout(time.Second, future.Send(none, 1))))
	})
}

func TestACancelledSendSaysWhetherItWasDelivered(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		ch := make(chan int)
		send := future.Send(ch, 7)
		core.Cancel(begin(t, co, send))
		assert.False(t, send.Sent())
		_, ok := future.NewReceiver(ch).TryRecv()
		assert.False(t, ok)

		begin(t, co, send)
		assert.Equal(t, 7, <-ch)
		send.Cancel()
		assert.True(t, send.Sent())
		assert.NoError(t, core.Do(co, send), "it does not send twice")
	})
}

// A send on one executor and a receive on another are both cancelled all the time.
func TestEveryValueCrossesOnceAndInOrderDespiteCancellation(t *testing.T) {
	const n = 5000
	impatience := func(co *core.Co, i int) core.Future[core.Void] {
		if i%4 == 0 {
			return future.Never[core.Void]()
		}
		return core.Yield(co.Context())
	}
	for _, capacity := range []int{0, 2} {
		ch := make(chan int, capacity)
		var sender sync.WaitGroup
		sender.Go(func() {
			blockOn(t, func(co *core.Co) {
				defer close(ch)
				for i, round := 0, 0; i < n; round++ {
					send := future.Send(ch, i)
					assert.NoError(t, core.Do(co, future.Select2(nil, send, impatience(co, round))))
					if send.Sent() {
						i++
					}
				}
			})
		})
		blockOn(t, func(co *core.Co) {
			rx, next := future.NewReceiver(ch), 0
			for round := 0; ; round++ {
				won, err := core.Await(co, future.Select2(nil, rx.Recv(), impatience(co, round)))
				if err != nil {
					break
				}
				if won.Arm == future.First {
					assert.Equal(t, next, won.First)
					next = won.First + 1
				}
			}
			assert.Equal(t, n, next)
		})
		sender.Wait()
	}
}
