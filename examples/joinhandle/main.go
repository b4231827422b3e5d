// Joinhandle shows one task awaiting the result of another.
package main

import (
	"fmt"
	"log"
	"time"

	"github.com/rouse-rt/rouse/core"
)

func main() {
	ex := core.NewExecutor()
	defer ex.Close()

	background := core.Spawn(ex, core.Async(func(co *core.Co) (int, error) {
		if err := core.Do(co, core.Sleep(time.Second)); err != nil {
			return 0, err
		}
		fmt.Println("the background task has its answer")
		return 42, nil
	}))

	sum, err := core.BlockOn(ex, core.Async(func(co *core.Co) (int, error) {
		answer, err := core.Await(co, background)
		if err != nil {
			return 0, err
		}
		fmt.Println("the main task received", answer)
		return answer + 100, nil
	}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("BlockOn gave", sum)
}
