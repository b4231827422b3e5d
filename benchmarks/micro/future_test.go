//go:build unix

package micro

import (
	"context"
	"fmt"
	"os"
	ossignal "os/signal"
	"runtime"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/tasksync"
)

// beside times one operation in a coroutine, and its equivalent in ordinary Go.
func beside(b *testing.B, rouse func(*core.Co) error, plain func() error) {
	styled(b, "rouse", func(b *testing.B) {
		inTask(b, func(co *core.Co) {
			for b.Loop() {
				must(b, rouse(co))
			}
		})
	})
	styled(b, "go", func(b *testing.B) {
		for b.Loop() {
			must(b, plain())
		}
	})
}

//go:noinline
func successor(n int) (int, error) { return n + 1, nil }

func succeed() error { return nil }

// In ordinary Go, steps in a row are just calls.
func BenchmarkMapThen(b *testing.B) {
	beside(b, func(co *core.Co) error {
		return core.Do(co, future.Then(future.Map(future.Ready(1), successor), future.Ready[int]))
	}, func() error {
		n, err := successor(1)
		if err == nil {
			_, err = successor(n)
		}
		return err
	})
}

func BenchmarkTimeoutReady(b *testing.B) {
	beside(b, func(co *core.Co) error {
		return core.Do(co, future.Timeout(time.Hour, future.Ready(1)))
	}, func() error {
		ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
		defer cancel()
		return ctx.Err()
	})
}

func BenchmarkDeadlineReady(b *testing.B) {
	when := time.Now().Add(time.Hour)
	beside(b, func(co *core.Co) error {
		return core.Do(co, future.Deadline(when, future.Ready(1)))
	}, func() error {
		ctx, cancel := context.WithDeadline(context.Background(), when)
		defer cancel()
		return ctx.Err()
	})
}

// The work waits once, so the timer is set and stopped.
func BenchmarkTimeoutWaiting(b *testing.B) {
	beside(b, func(co *core.Co) error {
		return core.Do(co, future.Timeout(time.Hour, core.Yield(co.Context())))
	}, func() error {
		ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
		defer cancel()
		runtime.Gosched()
		return ctx.Err()
	})
}

// yieldOnce is a child of a join, race or group: each yields once, then finishes.
func yieldOnce() error {
	runtime.Gosched()
	return nil
}

func BenchmarkJoin(b *testing.B) {
	beside(b, func(co *core.Co) error {
		return core.Do(co, future.Join(core.Yield(co.Context()), core.Yield(co.Context())))
	}, func() error {
		var wg sync.WaitGroup
		wg.Go(runtime.Gosched)
		runtime.Gosched()
		wg.Wait()
		return nil
	})
}

// An operation is the whole join, so its time grows with the children.
func BenchmarkJoinAll(b *testing.B) {
	for _, n := range []int{1000, 100_000} {
		b.Run(fmt.Sprint("children=", n), func(b *testing.B) {
			children := make([]yielding, n)
			futures := make([]*yielding, n)
			beside(b, func(co *core.Co) error {
				for i := range children {
					children[i], futures[i] = false, &children[i]
				}
				return core.Do(co, future.JoinAll(futures))
			}, func() error {
				var wg sync.WaitGroup
				for range n {
					wg.Go(runtime.Gosched)
				}
				wg.Wait()
				return nil
			})
		})
	}
}

// yielding yields at its first poll, whenever that comes.
type yielding bool

func (y *yielding) Poll(cx *core.Context) (core.Void, error) {
	if *y {
		return core.Void{}, nil
	}
	*y = true
	cx.Wake(cx.Waker())
	return core.Void{}, core.ErrPending
}

func BenchmarkRace(b *testing.B) {
	beside(b, func(co *core.Co) error {
		return core.Do(co, future.Race(new(yielding), new(yielding)))
	}, func() error {
		results := make(chan error, 2)
		for range 2 {
			go func() { results <- yieldOnce() }()
		}
		return <-results
	})
}

// An operation is a group of 1,000 children, 16 at a time.
func BenchmarkGroup(b *testing.B) {
	const children, limit = 1000, 16
	beside(b, func(co *core.Co) error {
		g := future.Group[core.Void]{Limit: limit}
		defer g.Close()
		for range children {
			g.Spawn(co.Context(), new(yielding))
		}
		return core.Do(co, g.Join())
	}, func() error {
		var g errgroup.Group
		g.SetLimit(limit)
		for range children {
			g.Go(yieldOnce)
		}
		return g.Wait()
	})
}

// A round of a gateway's loop, in which a message is there to be sent.
func BenchmarkSelect(b *testing.B) {
	var (
		sel            future.Selector
		frames, outbox = tasksync.NewChan[int](1), tasksync.NewChan[int](1)
		beat           = core.NewInterval(time.Hour)
		stopping       core.Shared[core.Void]

		goFrames, goOutbox = make(chan int, 1), make(chan int, 1)
		goBeat             = time.NewTicker(time.Hour)
		goStopping         = make(chan core.Void)
	)
	defer goBeat.Stop()
	beside(b, func(co *core.Co) error {
		must(b, outbox.TrySend(1))
		return core.Do(co, future.Select4(&sel, frames.Recv(), outbox.Recv(), beat.Tick(), &stopping))
	}, func() error {
		goOutbox <- 1
		select {
		case <-goFrames:
		case <-goOutbox:
		case <-goBeat.C:
		case <-goStopping:
		}
		return nil
	})
}

// Ordinary Go would simply make the call; this is the price of a goroutine for it.
func BenchmarkBlocking(b *testing.B) {
	beside(b, func(co *core.Co) error {
		return core.Do(co, future.Blocking(func(context.Context) (int, error) { return successor(1) }))
	}, func() error {
		result := make(chan error, 1)
		go func() { result <- succeed() }()
		return <-result
	})
}

// A trip to a goroutine and back, over unbuffered channels.
func BenchmarkGoChannel(b *testing.B) {
	there, back := make(chan int), make(chan int)
	defer close(there)
	go func() {
		for n := range there {
			back <- n
		}
	}()
	rx := future.NewReceiver(back)
	beside(b, func(co *core.Co) error {
		must(b, core.Do(co, future.Send(there, 1)))
		return core.Do(co, rx.Recv())
	}, func() error {
		there <- 1
		<-back
		return nil
	})
}

// Another goroutine ends a context that is being waited for.
func BenchmarkContextDone(b *testing.B) {
	ending := func() context.Context {
		ctx, cancel := context.WithCancel(context.Background())
		go cancel()
		return ctx
	}
	beside(b, func(co *core.Co) error {
		if err := core.Do(co, future.Done(ending())); err != context.Canceled {
			return fmt.Errorf("the context ended with %v", err)
		}
		return nil
	}, func() error {
		<-ending().Done()
		return nil
	})
}

// Work that waits once, under a context that goes on.
func BenchmarkWithContext(b *testing.B) {
	ctx, results := b.Context(), make(chan error, 1)
	beside(b, func(co *core.Co) error {
		return core.Do(co, future.WithContext(ctx, core.Yield(co.Context())))
	}, func() error {
		go func() { results <- succeed() }()
		select {
		case err := <-results:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}

// Starting work under a context, and waiting for all of it.
func BenchmarkBlockOnContext(b *testing.B) {
	styled(b, "rouse", func(b *testing.B) {
		ex := newExecutor(b)
		for b.Loop() {
			_, err := future.BlockOn(b.Context(), ex, future.Ready(1))
			must(b, err)
		}
	})
	styled(b, "go", func(b *testing.B) {
		for b.Loop() {
			g, _ := errgroup.WithContext(b.Context())
			g.Go(succeed)
			must(b, g.Wait())
		}
	})
}

// The process catches a signal that it sends to itself, and stops catching it.
func BenchmarkSignal(b *testing.B) {
	raise := func() { must(b, syscall.Kill(os.Getpid(), syscall.SIGUSR1)) }
	beside(b, func(co *core.Co) error {
		caught := future.Signal(syscall.SIGUSR1)
		raise()
		return core.Do(co, caught)
	}, func() error {
		caught := make(chan os.Signal, 1)
		ossignal.Notify(caught, syscall.SIGUSR1)
		defer ossignal.Stop(caught)
		raise()
		<-caught
		return nil
	})
}
