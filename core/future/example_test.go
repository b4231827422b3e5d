package future_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strconv"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
)

// run runs body as the first task of a new executor.
func run(body func(co *core.Co) error) {
	ex := core.NewExecutor()
	defer ex.Close()
	if _, err := core.BlockOn(ex, core.AsyncVoid(body)); err != nil {
		log.Panic(err)
	}
}

// after stands in for a request that takes a while.
func after[T any](d time.Duration, v T) core.Future[T] {
	return core.Async(func(co *core.Co) (T, error) { return v, core.Do(co, core.Sleep(d)) })
}

func ExampleReady() {
	cache := map[string]int{"a": 1}
	lookUp := func(key string) core.Future[int] {
		if v, ok := cache[key]; ok {
			return future.Ready(v)
		}
		return future.Fail[int](os.ErrNotExist)
	}
	run(func(co *core.Co) error {
		fmt.Println(core.Await(co, lookUp("a")))
		fmt.Println(core.Await(co, lookUp("b")))
		return nil
	})
	// Output:
	// 1 <nil>
	// 0 file does not exist
}

func ExampleMap() {
	run(func(co *core.Co) error {
		n, err := core.Await(co, future.Map(after(time.Millisecond, "41"), strconv.Atoi))
		fmt.Println(n + 1)
		return err
	})
	// Output: 42
}

func ExampleThen() {
	greet := func(name string) core.Future[string] { return after(time.Millisecond, "hello, "+name) }
	run(func(co *core.Co) error {
		greeting, err := core.Await(co, future.Then(after(time.Millisecond, "world"), greet))
		fmt.Println(greeting)
		return err
	})
	// Output: hello, world
}

func ExampleJoin() {
	run(func(co *core.Co) error {
		both, err := core.Await(co, future.Join(after(2*time.Millisecond, "apples"), after(time.Millisecond, 3)))
		fmt.Println(both.First, both.Second)
		return err
	})
	// Output: apples 3
}

func ExampleJoinAll() {
	run(func(co *core.Co) error {
		var requests []core.Future[int]
		for i := range 4 {
			requests = append(requests, after(time.Duration(4-i)*time.Millisecond, i*i))
		}
		squares, err := core.Await(co, future.JoinAll(requests))
		fmt.Println(squares)
		return err
	})
	// Output: [0 1 4 9]
}

func ExampleRace() {
	run(func(co *core.Co) error {
		mirror, err := core.Await(co, future.Race(after(time.Hour, "far"), after(time.Millisecond, "near")))
		fmt.Println(mirror)
		return err
	})
	// Output: near
}

func ExampleTimeout() {
	run(func(co *core.Co) error {
		_, err := core.Await(co, future.Timeout(time.Millisecond, after(time.Hour, "reply")))
		fmt.Println(err, errors.Is(err, os.ErrDeadlineExceeded), errors.Is(err, context.DeadlineExceeded))
		return nil
	})
	// Output: future: timed out true true
}

func ExampleDeadline() {
	run(func(co *core.Co) error {
		// One deadline covers all the steps.
		deadline := time.Now().Add(5 * time.Millisecond)
		for {
			if err := core.Do(co, future.Deadline(deadline, core.Sleep(time.Millisecond))); err != nil {
				fmt.Println(err)
				return nil
			}
		}
	})
	// Output: future: timed out
}

func ExampleGroup() {
	run(func(co *core.Co) error {
		g := future.Group[int]{Limit: 2}
		defer g.Close()
		for i := range 5 {
			g.Spawn(co.Context(), after(time.Millisecond, i))
		}
		sum := 0
		for g.Len() > 0 {
			n, err := core.Await(co, g.Next())
			if err != nil {
				return err
			}
			sum += n
		}
		fmt.Println(sum)
		return nil
	})
	// Output: 10
}

func ExampleGroup_Join() {
	run(func(co *core.Co) error {
		var g future.Group[core.Void]
		defer g.Close()
		g.Spawn(co.Context(), core.AsyncVoid(func(co *core.Co) error {
			defer fmt.Println("the slow child is cancelled")
			return core.Do(co, core.Sleep(time.Hour))
		}))
		g.Spawn(co.Context(), future.Fail[core.Void](os.ErrPermission))
		fmt.Println(core.Do(co, g.Join()))
		return nil
	})
	// Output:
	// the slow child is cancelled
	// permission denied
}

func ExampleSelect2() {
	run(func(co *core.Co) error {
		won, err := core.Await(co, future.Select2(nil, after(time.Hour, 1), after(time.Millisecond, "two")))
		fmt.Println(won.Arm == future.Second, won.Second)
		return err
	})
	// Output: true two
}

// The loop of a gateway: a frame from the client, a message for it, a heartbeat,
// or the end.
func ExampleSelect4() {
	fromClient, toClient := make(chan string, 1), make(chan string, 1)
	stopping := new(core.Shared[core.Void])
	fromClient <- "ping"

	run(func(co *core.Co) error {
		frames, outbox := future.NewReceiver(fromClient), future.NewReceiver(toClient)
		heartbeat := core.NewInterval(time.Minute)
		var sel future.Selector
		for {
			won, err := core.Await(co, future.Select4(&sel, frames.Recv(), outbox.Recv(), heartbeat.Tick(), stopping))
			if err != nil {
				return err
			}
			switch won.Arm {
			case future.First:
				fmt.Println("read", won.First)
				toClient <- "pong"
			case future.Second:
				fmt.Println("write", won.Second)
				stopping.Complete(core.Void{}, nil)
			case future.Third:
				fmt.Println("write a heartbeat")
			case future.Fourth:
				fmt.Println("stop")
				return nil
			}
		}
	})
	// Output:
	// read ping
	// write pong
	// stop
}

func ExampleKeep() {
	run(func(co *core.Co) error {
		download := future.Keep(after(10*time.Millisecond, "the whole file"))
		defer download.Stop()
		progress := core.NewInterval(time.Millisecond)
		var sel future.Selector
		for {
			won, err := core.Await(co, future.Select2(&sel, download, progress.Tick()))
			if err != nil || won.Arm == future.First {
				fmt.Println(won.First)
				return err
			}
			// Draw the progress bar; the download goes on where it was.
		}
	})
	// Output: the whole file
}

func ExampleNever() {
	run(func(co *core.Co) error {
		var jobs future.Group[int]
		defer jobs.Close()
		finished := jobs.Next()
		if jobs.Len() == 0 {
			finished = future.Never[int]()
		}
		won, err := core.Await(co, future.Select2(nil, finished, after(time.Millisecond, "a new job")))
		fmt.Println(won.Second)
		return err
	})
	// Output: a new job
}

func ExampleBlocking() {
	run(func(co *core.Co) error {
		info, err := core.Await(co, future.Blocking(func(context.Context) (os.FileInfo, error) {
			return os.Stat(".")
		}))
		if err != nil {
			return err
		}
		fmt.Println(info.IsDir())
		return nil
	})
	// Output: true
}

func ExampleBlockingOn() {
	database := future.NewPool(2)
	run(func(co *core.Co) error {
		var queries []core.Future[int]
		for id := range 5 {
			queries = append(queries, future.BlockingOn(database, func(context.Context) (int, error) {
				time.Sleep(time.Millisecond) // at most two are here at once
				return id, nil
			}))
		}
		rows, err := core.Await(co, future.JoinAll(queries))
		fmt.Println(rows)
		return err
	})
	// Output: [0 1 2 3 4]
}

func ExampleReceiver() {
	ch := make(chan string)
	go func() {
		defer close(ch)
		ch <- "from a goroutine"
	}()
	run(func(co *core.Co) error {
		rx := future.NewReceiver(ch)
		for {
			line, err := core.Await(co, rx.Recv())
			if errors.Is(err, future.ErrChanClosed) {
				return nil
			}
			fmt.Println(line)
		}
	})
	// Output: from a goroutine
}

func ExampleSend() {
	ch := make(chan string)
	go run(func(co *core.Co) error { return core.Do(co, future.Send(ch, "from a task")) })
	fmt.Println(<-ch)
	// Output: from a task
}

func ExampleDone() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Millisecond)
	defer cancel()
	run(func(co *core.Co) error {
		fmt.Println(core.Do(co, future.Done(ctx)))
		return nil
	})
	// Output: context deadline exceeded
}

func ExampleWithContext() {
	ctx, cancel := context.WithCancel(context.Background())
	time.AfterFunc(time.Millisecond, cancel)
	run(func(co *core.Co) error {
		_, err := core.Await(co, future.WithContext(ctx, after(time.Hour, "reply")))
		fmt.Println(err)
		return nil
	})
	// Output: context canceled
}

func ExampleBlockOn() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Millisecond)
	defer cancel()
	ex := core.NewExecutor()
	defer ex.Close()
	_, err := future.BlockOn(ctx, ex, core.Sleep(time.Hour))
	fmt.Println(err)
	// Output: context deadline exceeded
}
