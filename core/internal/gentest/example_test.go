package gentest_test

import (
	"fmt"
	"time"

	"github.com/rouse-rt/rouse/core"
)

//rouse:future
func greet(co *core.Co, name string) (int, error) {
	defer fmt.Println("done")
	if err := core.Do(co, core.Sleep(time.Millisecond)); err != nil {
		return 0, err
	}
	return fmt.Println("hello,", name)
}

func Example() {
	ex := core.NewExecutor()
	defer ex.Close()
	n, err := core.BlockOn(ex, greetFuture("world"))
	fmt.Println(n, err)
	// Output:
	// hello, world
	// done
	// 13 <nil>
}
