//go:build unix

package micro

import (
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
