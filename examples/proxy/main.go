// Proxy forwards each TCP connection to the address of -to. It passes half-close
// on, reads only as fast as it can write, and holds no buffer for an idle pair.
package main

import (
	"context"
	"flag"
	"fmt"
	"net"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/server"
	"github.com/rouse-rt/rouse/core/stream"
	"github.com/rouse-rt/rouse/examples/internal/app"
)

var (
	to          = flag.String("to", "", "`HOST:PORT` to forward to")
	dialTimeout = flag.Duration("dial-timeout", 10*time.Second, "give up connecting after this long; 0 for never")
	idleTimeout = flag.Duration("idle-timeout", 5*time.Minute, "close when no byte has moved for this long; 0 for never")
)

//go:generate go tool asyncgen

//rouse:future
func forward(co *core.Co, client *netio.Conn) error {
	upstream, err := core.Await(co, netio.Dialer{Timeout: *dialTimeout}.Dial("tcp", *to))
	if err != nil {
		return err
	}
	defer upstream.Close()
	return core.Do(co, stream.CopyBoth(client, upstream, *idleTimeout))
}

func main() {
	app.Main(func(ctx context.Context, a app.App) error {
		if _, _, err := net.SplitHostPort(*to); err != nil {
			return fmt.Errorf("-to needs HOST:PORT: %w", err)
		}
		ln, err := a.Listen()
		if err != nil {
			return err
		}
		return server.Serve(ctx, ln, a.Poller.New, forwardFuture, a.Options()...)
	})
}
