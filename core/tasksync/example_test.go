package tasksync_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/tasksync"
)

// run runs body, and the tasks that it spawns, to their end.
func run(body func(co *core.Co) error) {
	ex := core.NewExecutor()
	defer ex.Close()
	if _, err := core.BlockOn(ex, core.AsyncVoid(body)); err != nil {
		log.Print(err)
	}
}

func ExampleChan() {
	words := tasksync.NewChan[string](2)
	run(func(co *core.Co) error {
		core.Spawn(co.Context(), core.AsyncVoid(func(co *core.Co) error {
			defer words.Close()
			for _, word := range []string{"one", "two", "three"} {
				if err := core.Do(co, words.Send(word)); err != nil {
					return err
				}
			}
			return nil
		}))
		for {
			word, err := core.Await(co, words.Recv())
			if errors.Is(err, tasksync.ErrClosed) {
				return nil
			} else if err != nil {
				return err
			}
			fmt.Println(word)
		}
	})
	// Output:
	// one
	// two
	// three
}

// A plain goroutine uses the other end through Wait.
func ExampleChan_goroutine() {
	questions, answers := tasksync.NewChan[int](1), tasksync.NewChan[int](1)
	go func() {
		defer answers.Close()
		ctx := context.Background()
		for {
			n, err := questions.Recv().Wait(ctx)
			if err != nil || answers.Send(n*n).Wait(ctx) != nil {
				return
			}
		}
	}()
	run(func(co *core.Co) error {
		defer questions.Close()
		if err := core.Do(co, questions.Send(12)); err != nil {
			return err
		}
		square, err := core.Await(co, answers.Recv())
		fmt.Println(square)
		return err
	})
	// Output: 144
}

func ExampleChan_TrySend() {
	outbox := tasksync.NewChan[string](1)
	fmt.Println(outbox.TrySend("first"))
	fmt.Println(outbox.TrySend("second"))
	// Output:
	// <nil>
	// tasksync: channel full
}

func ExampleBroadcast() {
	news := tasksync.NewBroadcast[string](16)
	run(func(co *core.Co) error {
		defer news.Close()
		for _, name := range []string{"left", "right"} {
			sub := news.Subscribe()
			core.Spawn(co.Context(), core.AsyncVoid(func(co *core.Co) error {
				item, err := core.Await(co, sub.Recv())
				fmt.Println(name, "got", item)
				return err
			}))
		}
		return news.Publish("hello")
	})
	// Output:
	// left got hello
	// right got hello
}

func ExampleLagError() {
	prices := tasksync.NewBroadcast[int](2)
	sub := prices.Subscribe()
	for price := 101; price <= 105; price++ {
		if err := prices.Publish(price); err != nil {
			log.Fatal(err)
		}
	}
	for {
		price, err := sub.TryRecv()
		if lag, ok := errors.AsType[*tasksync.LagError](err); ok {
			fmt.Println("missed", lag.Missed)
			continue
		} else if err != nil {
			return
		}
		fmt.Println(price)
	}
	// Output:
	// missed 3
	// 104
	// 105
}

func ExampleMutex() {
	var mu tasksync.Mutex
	run(func(co *core.Co) error {
		for id := range 2 {
			core.Spawn(co.Context(), core.AsyncVoid(func(co *core.Co) error {
				if err := core.Do(co, mu.Lock()); err != nil {
					return err
				}
				defer mu.Unlock()
				fmt.Println(id, "begins")
				defer fmt.Println(id, "ends")
				return core.Do(co, core.Sleep(time.Millisecond))
			}))
		}
		return nil
	})
	// Output:
	// 0 begins
	// 0 ends
	// 1 begins
	// 1 ends
}

func ExampleSemaphore() {
	slots := tasksync.NewSemaphore(3)
	running, most := 0, 0
	run(func(co *core.Co) error {
		for range 10 {
			core.Spawn(co.Context(), core.AsyncVoid(func(co *core.Co) error {
				if err := core.Do(co, slots.Acquire(1)); err != nil {
					return err
				}
				defer slots.Release(1)
				running++
				defer func() { running-- }()
				most = max(most, running)
				return core.Do(co, core.Yield(co.Context()))
			}))
		}
		return nil
	})
	fmt.Println("at most", most, "at once")
	// Output: at most 3 at once
}

func ExampleNotify() {
	var changed tasksync.Notify
	ready := false
	run(func(co *core.Co) error {
		core.Spawn(co.Context(), core.AsyncVoid(func(*core.Co) error {
			ready = true
			changed.NotifyAll()
			return nil
		}))
		for {
			next := changed.Notified() // before the check, so that no change is missed
			if ready {
				fmt.Println("ready")
				return nil
			}
			if err := core.Do(co, next); err != nil {
				return err
			}
		}
	})
	// Output: ready
}
