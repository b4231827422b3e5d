//go:build unix || windows

package pollerkit_test

import (
	"fmt"
	"log"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/pollerkit"
)

func ExampleThreaded() {
	p, err := pollerkit.NewPoll()
	if err != nil {
		log.Fatal(err)
	}
	ex := core.NewExecutor(core.WithPoller(pollerkit.Threaded(p)))
	defer ex.Close()
	_, err = core.BlockOn(ex, core.Sleep(time.Millisecond))
	fmt.Println(err)
	// Output: <nil>
}

func ExampleBridge() {
	bridge := pollerkit.NewBridge()
	defer bridge.Close()

	// An event loop reports one descriptor twice while the executor is busy.
	bridge.Post(core.Event{Token: 7, Ready: core.Readable})
	bridge.Post(core.Event{Token: 7, Ready: core.Writable})

	events := make([]core.Event, 8)
	n, err := bridge.Wait(events, -1)
	fmt.Println(n, events[0].Ready == core.Readable|core.Writable, err)
	// Output: 1 true <nil>
}
