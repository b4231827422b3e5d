// Hello is an echo server that drops clients after a minute of silence.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/server"
	syscallpoller "github.com/rouse-rt/rouse/poller-syscall"
)

//go:generate go tool asyncgen

//rouse:future
func echo(co *core.Co, c *netio.Conn) error {
	for {
		if err := c.SetDeadline(time.Now().Add(time.Minute)); err != nil {
			return err
		}
		buf, err := core.Await(co, c.Borrow()) // holds no buffer while it waits
		if err != nil {
			return err
		}
		err = core.Do(co, c.WriteAll(buf.Bytes()))
		buf.Release()
		if err != nil {
			return err
		}
	}
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ln, err := netio.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("listening on", ln.Addr())
	if err := server.Serve(ctx, ln, syscallpoller.New, echoFuture); err != nil {
		log.Fatal(err)
	}
}
