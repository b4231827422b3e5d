package blocking

import (
	"context"
	"os/exec"
	"sync"
	clock "time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/pubsub"
	"github.com/rouse-rt/rouse/core/tasksync"
)

func sleeps(co *core.Co) error {
	clock.Sleep(1)                    // want `clock.Sleep blocks every task of the executor; await core.Sleep`
	defer clock.Sleep(1)              // want `Sleep blocks`
	defer func() { clock.Sleep(1) }() // want `Sleep blocks`
	func() { clock.Sleep(1) }()       // want `Sleep blocks`
	<-clock.After(1)                  // want `a receive from a Go channel blocks`
	return core.Do(co, core.Sleep(1))
}

func notInATask(ch chan int, h *core.JoinHandle[int]) {
	clock.Sleep(1)
	ch <- <-ch
	h.Wait()
	core.Spawn(nil, core.AsyncVoid(func(*core.Co) error {
		clock.Sleep(1) // want `Sleep blocks`
		return nil
	}))
}

type events chan int

func channels(co *core.Co, ctx context.Context, ch chan int, named events) {
	ch <- 1           // want `a send on a Go channel blocks`
	_, _ = <-ch       // want `a receive`
	<-ctx.Done()      // want `a receive`
	for range named { // want `a range over a Go channel blocks`
	}
	for range []chan int{ch} {
	}
	close(ch)
	_ = len(ch)
	core.Do(co, future.Send(ch, 1))
	core.Do(co, future.NewReceiver(ch).Recv())
}

func generic[C ~chan int](_ *core.Co, ch C) int {
	return <-ch // want `a receive`
}

func selects(_ *core.Co, ctx context.Context, in, out chan int) {
	select { // want `a select with no default blocks`
	case <-ctx.Done():
	case out <- 1:
	}
	select {
	case v, ok := <-in:
		_, _ = v, ok
	case (<-in):
	case out <- 1:
		<-in // want `a receive`
	case out <- <-in: // want `a receive`
	default:
		out <- 1 // want `a send`
	}
	select {} // want `a select with no default`
}

type request struct{ reply, ack chan int }

func newRequest() request { return request{reply: make(chan int, 1), ack: make(chan int)} }

func handsOver(r request, all []int) core.Future[core.Void] {
	done, unbuffered := make(chan error, 1), make(chan error)
	return core.AsyncVoid(func(*core.Co) error {
		defer func() { done <- nil }()
		r.reply <- 1
		r.ack <- 1        // want `a send`
		unbuffered <- nil // want `a send`
		for range all {
			done <- nil // want `a send`
			own := make(chan int, 1)
			own <- 1
		}
		return <-done // want `a receive`
	})
}

type workers struct{ sync.WaitGroup }

func waits(co *core.Co, ctx context.Context, h *core.JoinHandle[int], s *core.Shared[int], w *workers, cond *sync.Cond, cmd *exec.Cmd) {
	h.Wait()                         // want `h.Wait blocks every task of the executor; await the handle`
	s.Wait()                         // want `await the Shared`
	w.Wait()                         // want `w.Wait blocks`
	cond.Wait()                      // want `cond.Wait blocks`
	cmd.Wait()                       // want `inside future.Blocking`
	core.BlockOn(nil, core.Sleep(1)) // want `await the future`
	future.BlockOn(ctx, nil, h)      // want `await the future`
	var g future.Group[int]
	core.Do(co, g.Join())
	core.Do(co, h)
}

func waitsOnFutures[M pubsub.Message](_ *core.Co, ctx context.Context, c *tasksync.Chan[int], mu *tasksync.Mutex, n *tasksync.Notify, publish *pubsub.PublishFuture[M]) {
	c.Recv().Wait(ctx)     // want `await the future, without Wait`
	c.Send(1).Wait(ctx)    // want `without Wait`
	mu.Lock().Wait(ctx)    // want `without Wait`
	n.Notified().Wait(ctx) // want `without Wait`
	publish.Wait(ctx)      // want `without Wait`
}

func elsewhere(co *core.Co, ch chan int, wg *sync.WaitGroup) error {
	go clock.Sleep(1)
	go func() {
		defer func() { ch <- 1 }()
		wg.Wait()
	}()
	go func(int) {}(<-ch) // want `a receive`
	wg.Go(func() { <-ch })
	clock.AfterFunc(1, func() { ch <- 1 })
	work := func(context.Context) (int, error) { return <-ch, nil }
	core.Do(co, future.Blocking(work))
	return core.Do(co, future.Blocking(func(ctx context.Context) (int, error) {
		clock.Sleep(1)
		select {
		case <-ctx.Done():
			return 0, ctx.Err()
		case v := <-ch:
			return v, nil
		}
	}))
}
