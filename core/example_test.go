package core_test

import (
	"expvar"
	"fmt"
	"time"

	"github.com/rouse-rt/rouse/core"
)

func Example() {
	ex := core.NewExecutor()
	defer ex.Close()

	sum, err := core.BlockOn(ex, core.Async(func(co *core.Co) (int, error) {
		answer := core.Spawn(co.Context(), core.Async(func(co *core.Co) (int, error) {
			return 42, core.Do(co, core.Sleep(time.Millisecond))
		}))
		n, err := core.Await(co, answer)
		return n + 100, err
	}))
	fmt.Println(sum, err)
	// Output: 142 <nil>
}

// countdown is a future written by hand: its state is its fields.
type countdown struct {
	left  int
	timer core.Timer
}

func (c *countdown) Poll(cx *core.Context) (string, error) {
	for ; c.left > 0; c.left-- {
		if _, err := c.timer.Poll(cx); err != nil {
			return "", err // ErrPending too
		}
		fmt.Println(c.left)
		c.timer.Reset(time.Millisecond)
	}
	return "lift-off", nil
}

func (c *countdown) Cancel() { c.timer.Cancel() }

func ExampleFuture() {
	ex := core.NewExecutor()
	defer ex.Close()
	fmt.Println(core.BlockOn(ex, &countdown{left: 2}))
	// Output:
	// 2
	// 1
	// lift-off <nil>
}

func ExampleJoinHandle_Abort() {
	ex := core.NewExecutor()
	defer ex.Close()

	sleeper := core.Spawn(ex, core.AsyncVoid(func(co *core.Co) error {
		defer fmt.Println("cleaned up")
		return core.Do(co, core.Sleep(time.Hour))
	}))
	_, err := core.BlockOn(ex, core.AsyncVoid(func(co *core.Co) error {
		sleeper.Abort()
		return core.Do(co, sleeper)
	}))
	fmt.Println(err)
	// Output:
	// cleaned up
	// rouse: task canceled
}

func ExampleShared() {
	ex := core.NewExecutor()
	defer ex.Close()

	var promise core.Shared[string]
	go promise.Complete("from a goroutine", nil)
	fmt.Println(core.BlockOn(ex, &promise))
	// Output: from a goroutine <nil>
}

func ExampleInterval() {
	ex := core.NewExecutor()
	defer ex.Close()

	_, err := core.BlockOn(ex, core.AsyncVoid(func(co *core.Co) error {
		heartbeat := core.NewInterval(time.Millisecond)
		for range 3 {
			if err := core.Do(co, heartbeat.Tick()); err != nil {
				return err
			}
			fmt.Print("beat ")
		}
		return nil
	}))
	fmt.Println(err)
	// Output: beat beat beat <nil>
}

func ExampleExecutor_Stats() {
	ex := core.NewExecutor()
	defer ex.Close()

	stats := expvar.Func(func() any { return ex.Stats() }) // for expvar.Publish
	core.Spawn(ex, core.Sleep(time.Hour))
	fmt.Println(stats)
	// Output: {"Tasks":1,"Spawned":1,"Polls":0,"Sleeps":0,"Sources":0,"Timers":0,"Ready":0,"QueuedBytes":0,"LostBytes":0,"Busy":0,"Delay":0,"DelaySamples":0,"LongestPoll":0,"LongestDelay":0,"Stalls":0,"Blocked":0}
}
