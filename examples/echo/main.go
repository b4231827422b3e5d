// Echo sends every client its own bytes back. It reads only as fast as it can
// write, and an idle connection holds no buffer.
package main

import (
	"context"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/server"
	"github.com/rouse-rt/rouse/examples/internal/app"
)

//go:generate go tool asyncgen

//rouse:future
func echo(co *core.Co, c *netio.Conn) error {
	for {
		buf, err := core.Await(co, c.Borrow())
		if err != nil {
			return err // io.EOF when the client is done
		}
		err = core.Do(co, c.WriteAll(buf.Bytes()))
		buf.Release()
		if err != nil {
			return err
		}
	}
}

func main() {
	app.Main(func(ctx context.Context, a app.App) error {
		ln, err := a.Listen()
		if err != nil {
			return err
		}
		return server.Serve(ctx, ln, a.Poller.New, echoFuture, a.Options()...)
	})
}
