package server_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/pollerkit"
	"github.com/rouse-rt/rouse/core/server"
)

// visit connects n times, prints what the server says, and then ends the context.
func visit(n int) (context.Context, *netio.Listener) {
	ln, err := netio.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		defer stop()
		for range n {
			c, err := net.Dial("tcp", ln.Addr().String())
			if err != nil {
				log.Fatal(err)
			}
			reply, err := io.ReadAll(c)
			fmt.Println(string(reply), err, c.Close())
		}
	}()
	return ctx, ln
}

func ExampleServe() {
	ctx, ln := visit(1)
	err := server.Serve(ctx, ln, pollerkit.NewPoll, func(c *netio.Conn) core.Future[core.Void] {
		return core.AsyncVoid(func(co *core.Co) error {
			return core.Do(co, c.WriteAll([]byte("hello")))
		})
	})
	fmt.Println(err)
	// Output:
	// hello <nil> <nil>
	// <nil>
}

func ExampleServeWorkers() {
	ctx, ln := visit(2)
	err := server.ServeWorkers(ctx, ln, pollerkit.NewPoll, func(w *server.Worker) func(*netio.Conn) core.Future[core.Void] {
		visitors := 0 // one for each worker, so it needs no lock
		return func(c *netio.Conn) core.Future[core.Void] {
			visitors++
			greeting := fmt.Appendf(nil, "visitor %d of worker %d", visitors, w.Index())
			return core.AsyncVoid(func(co *core.Co) error { return core.Do(co, c.WriteAll(greeting)) })
		}
	}, server.WithWorkers(1))
	fmt.Println(err)
	// Output:
	// visitor 1 of worker 0 <nil> <nil>
	// visitor 2 of worker 0 <nil> <nil>
	// <nil>
}
