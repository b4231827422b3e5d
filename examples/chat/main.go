// Chat sends each line that a guest types to every guest. Talk to it with nc. It
// drops guests who stay silent, tells those who read too slowly what they have
// missed, and says goodbye when it stops.
package main

import (
	"context"
	"errors"
	"flag"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/server"
	"github.com/rouse-rt/rouse/examples/internal/app"
)

func main() {
	idle := flag.Duration("idle-timeout", 5*time.Minute, "drop a guest who sends no line for this long")
	app.Main(func(ctx context.Context, a app.App) error {
		if *idle <= 0 {
			return errors.New("-idle-timeout must be positive")
		}
		ln, err := a.Listen()
		if err != nil {
			return err
		}
		r := newRoom(*idle)
		return server.ServeWorkers(ctx, ln, a.Poller.New, func(w *server.Worker) func(*netio.Conn) core.Future[core.Void] {
			return func(c *netio.Conn) core.Future[core.Void] { return r.visitFuture(w, c) }
		}, a.Options()...)
	})
}
