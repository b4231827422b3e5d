// Readyqueue shows two tasks sleeping side by side on one executor.
package main

import (
	"fmt"
	"log"
	"time"

	"github.com/rouse-rt/rouse/core"
)

func nap(name string, d time.Duration) core.Future[core.Void] {
	return core.AsyncVoid(func(co *core.Co) error {
		fmt.Printf("task %s starts\n", name)
		if err := core.Do(co, core.Sleep(d)); err != nil {
			return err
		}
		fmt.Printf("task %s ends after %v\n", name, d)
		return nil
	})
}

func main() {
	ex := core.NewExecutor()
	defer ex.Close()

	core.Spawn(ex, nap("A", time.Second))
	if _, err := core.BlockOn(ex, nap("B", 2*time.Second)); err != nil {
		log.Fatal(err)
	}
	fmt.Println("the executor has finished")
}
