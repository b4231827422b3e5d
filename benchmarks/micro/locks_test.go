//go:build unix

package micro

import (
	"fmt"
	"runtime"
	"sync"
	"testing"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/tasksync"
)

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
