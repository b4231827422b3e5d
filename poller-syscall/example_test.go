//go:build darwin || dragonfly || freebsd || linux || netbsd || openbsd || windows

package syscallpoller_test

import (
	"fmt"
	"log"
	"time"

	"github.com/rouse-rt/rouse/core"
	syscallpoller "github.com/rouse-rt/rouse/poller-syscall"
)

func ExampleNew() {
	p, err := syscallpoller.New()
	if err != nil {
		log.Fatal(err)
	}
	ex := core.NewExecutor(core.WithPoller(p))
	defer ex.Close()

	_, err = core.BlockOn(ex, core.Sleep(time.Millisecond))
	fmt.Println(err)
	// Output: <nil>
}
