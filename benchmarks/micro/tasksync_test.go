//go:build unix

package micro

import (
	"fmt"
	"runtime"
	"sync"
	"testing"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/tasksync"
)

type (
	intChan = tasksync.Chan[int]
	intFeed = tasksync.Subscription[int]
)

func styled(b *testing.B, name string, bench func(*testing.B)) {
	b.Run("style="+name, func(b *testing.B) {
		b.ReportAllocs()
		bench(b)
	})
}

// crowd spawns n tasks that each run body, until they are done.
func crowd(b *testing.B, n int, body func(*core.Co) error) {
	inTask(b, func(co *core.Co) {
		for range n {
			core.Spawn(co.Context(), core.AsyncVoid(func(co *core.Co) error {
				if err := body(co); err != nil {
					b.Error(err)
				}
				return nil
			}))
		}
	})
}

func goCrowd(n int, body func()) {
	var all sync.WaitGroup
	for range n {
		all.Go(body)
	}
	all.Wait()
}

// relay passes a count on, less one, until it is zero or in is closed.
//
//rouse:future
func relay(co *core.Co, in, out *intChan) error {
	defer out.Close()
	for {
		n, err := core.Await(co, in.Recv())
		if err != nil || n == 0 {
			return err
		}
		if err := core.Do(co, out.Send(n-1)); err != nil {
			return err
		}
	}
}

// handRelay is relay by hand. A finished receive is polled again for the next
// value, which saves making one.
type handRelay struct {
	out     *intChan
	recv    tasksync.RecvFuture[int]
	send    tasksync.SendFuture[int]
	sending bool
}

func (r *handRelay) Poll(cx *core.Context) (core.Void, error) {
	for {
		if !r.sending {
			n, err := r.recv.Poll(cx)
			if err == core.ErrPending {
				return core.Void{}, err
			} else if err != nil || n == 0 {
				r.out.Close()
				return core.Void{}, err
			}
			r.send, r.sending = r.out.Send(n-1), true
		}
		if _, err := r.send.Poll(cx); err != nil {
			return core.Void{}, err
		}
		r.sending = false
	}
}

func (r *handRelay) Cancel() {
	r.recv.Cancel()
	r.send.Cancel()
}

func spawnHandRelay(on core.Spawner, in, out *intChan) *handle {
	return core.Spawn(on, &handRelay{out: out, recv: in.Recv()})
}

func spawnCoroRelay(on core.Spawner, in, out *intChan) *handle {
	return core.Spawn(on, core.AsyncVoid(func(co *core.Co) error { return relay(co, in, out) }))
}

// rally returns two channels, with b.N hops to go in the first.
func rally(b *testing.B) (ping, pong *intChan) {
	ping, pong = tasksync.NewChan[int](1), tasksync.NewChan[int](1)
	must(b, ping.TrySend(b.N))
	return ping, pong
}

func goRelay(in <-chan int, out chan<- int) {
	defer close(out)
	for n := range in {
		if n == 0 {
			return
		}
		out <- n - 1
	}
}

func goRally(b *testing.B, capacity int, relay func(in <-chan int, out chan<- int)) {
	ping, pong := make(chan int, capacity), make(chan int, capacity)
	var both sync.WaitGroup
	both.Go(func() { relay(ping, pong) })
	both.Go(func() { relay(pong, ping) })
	ping <- b.N
	both.Wait()
}

// An operation is one value sent to a waiting receiver, which then runs.
func BenchmarkChanHop(b *testing.B) {
	hop := func(name string, spawn func(on core.Spawner, in, out *intChan) *handle) {
		styled(b, name, func(b *testing.B) {
			ping, pong := rally(b)
			inTask(b, func(co *core.Co) {
				spawn(co.Context(), ping, pong)
				spawn(co.Context(), pong, ping)
			})
		})
	}
	hop("hand", spawnHandRelay)
	hop("gen", func(on core.Spawner, in, out *intChan) *handle { return core.Spawn(on, relayFuture(in, out)) })
	hop("coro", spawnCoroRelay)
	styled(b, "goroutine", func(b *testing.B) { goRally(b, 1, goRelay) })
	styled(b, "goroutine-unbuffered", func(b *testing.B) { goRally(b, 0, goRelay) })
}

// The same hop, with one end off the executor.
func BenchmarkChanHopAcross(b *testing.B) {
	styled(b, "two-executors", func(b *testing.B) {
		ping, pong := rally(b)
		spawnHandRelay(running(b), ping, pong)
		inTask(b, func(co *core.Co) { spawnHandRelay(co.Context(), pong, ping) })
	})
	styled(b, "task-goroutine", func(b *testing.B) {
		ping, pong := rally(b)
		spawnHandRelay(running(b), ping, pong)
		defer ping.Close()
		for ctx := b.Context(); ; {
			n, err := pong.Recv().Wait(ctx)
			if err != nil || n == 0 {
				return
			}
			must(b, ping.Send(n-1).Wait(ctx))
		}
	})
	styled(b, "goroutine", func(b *testing.B) { goRally(b, 1, goRelay) })
}

// An operation is one value of a stream that fills and drains a buffer.
func BenchmarkChanStream(b *testing.B) {
	const capacity = 64
	styled(b, "coro", func(b *testing.B) {
		ch := tasksync.NewChan[int](capacity)
		inTask(b, func(co *core.Co) {
			core.Spawn(co.Context(), core.AsyncVoid(func(co *core.Co) error {
				for {
					if err := core.Do(co, ch.Recv()); err != nil {
						return err
					}
				}
			}))
			defer ch.Close()
			for i := range b.N {
				must(b, core.Do(co, ch.Send(i)))
			}
		})
	})
	styled(b, "goroutine", func(b *testing.B) {
		ch := make(chan int, capacity)
		go func() {
			defer close(ch)
			for i := range b.N {
				ch <- i
			}
		}()
		for range ch {
		}
	})
}

// An operation makes a channel for 64 values and passes one through it, as a
// connection's outbox might. B/op is what the channel then costs.
func BenchmarkChanMake(b *testing.B) {
	styled(b, "tasksync", func(b *testing.B) {
		for b.Loop() {
			ch := tasksync.NewChan[[]byte](64)
			must(b, ch.TrySend(nil))
			_, err := ch.TryRecv()
			must(b, err)
		}
	})
	styled(b, "goroutine", func(b *testing.B) {
		for b.Loop() {
			ch := make(chan []byte, 64)
			ch <- nil
			<-ch
		}
	})
}

// The same hop, with the receive in a select whose other arm waits and loses.
func BenchmarkChanHopInSelect(b *testing.B) {
	styled(b, "coro", func(b *testing.B) {
		ping, pong := rally(b)
		relay := func(in, out *intChan) core.Future[core.Void] {
			return core.AsyncVoid(func(co *core.Co) error {
				defer out.Close()
				var sel future.Selector
				for idle := tasksync.NewChan[int](1); ; {
					won, err := core.Await(co, future.Select2(&sel, in.Recv(), idle.Recv()))
					if err != nil || won.First == 0 {
						return err
					}
					if err := core.Do(co, out.Send(won.First-1)); err != nil {
						return err
					}
				}
			})
		}
		inTask(b, func(co *core.Co) {
			core.Spawn(co.Context(), relay(ping, pong))
			core.Spawn(co.Context(), relay(pong, ping))
		})
	})
	styled(b, "goroutine", func(b *testing.B) {
		goRally(b, 1, func(in <-chan int, out chan<- int) {
			defer close(out)
			for idle := make(chan int, 1); ; {
				select {
				case n := <-in:
					if n == 0 {
						return
					}
					out <- n - 1
				case <-idle:
				}
			}
		})
	})
}

// handListener counts the values of a subscription.
type handListener struct {
	recv  tasksync.SubscriptionFuture[int]
	heard *int
}

func (l handListener) Poll(cx *core.Context) (core.Void, error) {
	for {
		if _, err := l.recv.Poll(cx); err != nil {
			return core.Void{}, err
		}
		*l.heard++
	}
}

func (l handListener) Cancel() { l.recv.Cancel() }

//rouse:future
func listener(co *core.Co, feed *intFeed, heard *int) error {
	for {
		if err := core.Do(co, feed.Recv()); err != nil {
			return err
		}
		*heard++
	}
}

// An operation is one value reaching every subscriber, all of which wait.
func BenchmarkBroadcast(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		tasks := func(spawn func(core.Spawner, *intFeed, *int)) func(*testing.B) {
			return func(b *testing.B) {
				news, heard := tasksync.NewBroadcast[int](16), 0
				inTask(b, func(co *core.Co) {
					defer news.Close()
					for range n {
						spawn(co.Context(), news.Subscribe(), &heard)
					}
					publish := func() {
						must(b, news.Publish(1))
						for heard = 0; heard < n; {
							must(b, core.Do(co, core.Yield(co.Context())))
						}
					}
					must(b, core.Do(co, core.Yield(co.Context()))) // until they wait
					for publish(); b.Loop(); {
						publish()
					}
				})
			}
		}
		b.Run(fmt.Sprint("tasks=", n), func(b *testing.B) {
			styled(b, "hand", tasks(func(on core.Spawner, feed *intFeed, heard *int) {
				core.Spawn(on, handListener{feed.Recv(), heard})
			}))
			styled(b, "gen", tasks(func(on core.Spawner, feed *intFeed, heard *int) {
				core.Spawn(on, listenerFuture(feed, heard))
			}))
			styled(b, "coro", tasks(func(on core.Spawner, feed *intFeed, heard *int) {
				core.Spawn(on, core.AsyncVoid(func(co *core.Co) error { return listener(co, feed, heard) }))
			}))
			styled(b, "goroutine", func(b *testing.B) { goBroadcast(b, n) })
		})
	}
}

func goBroadcast(b *testing.B, n int) {
	var heard, ended sync.WaitGroup
	feeds := make([]chan int, n)
	for i := range feeds {
		feeds[i] = make(chan int, 1)
		ended.Go(func() {
			for range feeds[i] {
				heard.Done()
			}
		})
	}
	publish := func() {
		heard.Add(n)
		for _, feed := range feeds {
			feed <- 1
		}
		heard.Wait()
	}
	for publish(); b.Loop(); {
		publish()
	}
	for _, feed := range feeds {
		close(feed)
	}
	ended.Wait()
}

// contenders is how many tasks or goroutines compete for a lock.
const contenders = 100

// An operation takes the lock and gives it back. With contention, it yields in
// between.
func BenchmarkMutex(b *testing.B) {
	b.Run("tasks=1", func(b *testing.B) {
		styled(b, "coro", func(b *testing.B) {
			var mu tasksync.Mutex
			inTask(b, func(co *core.Co) {
				for b.Loop() {
					must(b, core.Do(co, mu.Lock()))
					mu.Unlock()
				}
			})
		})
		styled(b, "goroutine", func(b *testing.B) {
			var mu sync.Mutex
			for b.Loop() {
				mu.Lock()
				mu.Unlock() //nolint:staticcheck // the lock is what is measured
			}
		})
	})
	b.Run(fmt.Sprint("tasks=", contenders), func(b *testing.B) {
		var mu tasksync.Mutex
		var goMu sync.Mutex
		contend(b, mu.Lock, mu.Unlock, goMu.Lock, goMu.Unlock)
	})
}

// An operation holds one of ten permits across a yield.
func BenchmarkSemaphore(b *testing.B) {
	sem, slots := tasksync.NewSemaphore(10), make(chan struct{}, 10)
	contend(b, func() tasksync.AcquireFuture { return sem.Acquire(1) }, func() { sem.Release(1) },
		func() { slots <- struct{}{} }, func() { <-slots })
}

func contend(b *testing.B, take func() tasksync.AcquireFuture, give, goTake, goGive func()) {
	styled(b, "coro", func(b *testing.B) {
		crowd(b, contenders, func(co *core.Co) (err error) {
			for i := b.N / contenders; i > 0 && err == nil; i-- {
				if err = core.Do(co, take()); err == nil {
					err = core.Do(co, core.Yield(co.Context()))
					give()
				}
			}
			return err
		})
	})
	styled(b, "goroutine", func(b *testing.B) {
		goCrowd(contenders, func() {
			for range b.N / contenders {
				goTake()
				runtime.Gosched()
				goGive()
			}
		})
	})
}

// An operation wakes the other of two, and waits to be woken.
func BenchmarkNotify(b *testing.B) {
	styled(b, "coro", func(b *testing.B) {
		var turn tasksync.Notify
		crowd(b, 2, func(co *core.Co) (err error) {
			defer turn.NotifyAll()
			for i := b.N / 2; i > 0 && err == nil; i-- {
				turn.NotifyAll()
				err = core.Do(co, turn.Notified())
			}
			return err
		})
	})
	styled(b, "goroutine", func(b *testing.B) {
		turn := sync.NewCond(new(sync.Mutex))
		goCrowd(2, func() {
			turn.L.Lock()
			defer turn.L.Unlock()
			defer turn.Broadcast()
			for range b.N / 2 {
				turn.Broadcast()
				turn.Wait()
			}
		})
	})
}
