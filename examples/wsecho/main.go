// Wsecho sends every WebSocket message back, on any path.
package main

import (
	"context"
	"flag"
	"net/http"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/websocket"
	"github.com/rouse-rt/rouse/examples/internal/app"
	"github.com/rouse-rt/rouse/examples/internal/web"
)

//go:generate go tool asyncgen

//rouse:future
func echo(co *core.Co, c *websocket.Conn) error {
	for {
		m, err := core.Await(co, c.Read().Borrow())
		if err != nil {
			return err // a *websocket.CloseError when the client is done
		}
		if err := core.Do(co, c.Write(m)); err != nil {
			return err
		}
	}
}

func main() {
	config := &websocket.Config{MessageLimit: 32 << 20}
	flag.BoolVar(&config.Compress, "compress", false, "offer permessage-deflate")
	app.Main(func(ctx context.Context, a app.App) error {
		return web.Run(ctx, a, web.NewServer(a), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			// It answers a bad request itself.
			_ = config.Upgrade(w, r, func(c *websocket.Conn) core.Future[core.Void] { return echoFuture(c) })
		}))
	})
}
