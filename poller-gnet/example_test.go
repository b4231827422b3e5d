//go:build darwin || dragonfly || freebsd || linux

package gnetpoller_test

import (
	"fmt"
	"log"
	"time"

	"github.com/rouse-rt/rouse/core"
	gnetpoller "github.com/rouse-rt/rouse/poller-gnet"
)

func ExampleNew() {
	p, err := gnetpoller.New()
	if err != nil {
		log.Fatal(err)
	}
	ex := core.NewExecutor(core.WithPoller(p))
	defer ex.Close()

	_, err = core.BlockOn(ex, core.Sleep(time.Millisecond))
	fmt.Println(err)
	// Output: <nil>
}
