//go:build darwin || (linux && (amd64 || arm64 || loong64 || riscv64))

package netpollpoller_test

import (
	"fmt"
	"log"
	"time"

	"github.com/rouse-rt/rouse/core"
	netpollpoller "github.com/rouse-rt/rouse/poller-netpoll"
)

func ExampleNew() {
	p, err := netpollpoller.New()
	if err != nil {
		log.Fatal(err)
	}
	ex := core.NewExecutor(core.WithPoller(p))
	defer ex.Close()

	_, err = core.BlockOn(ex, core.Sleep(time.Millisecond))
	fmt.Println(err)
	// Output: <nil>
}
