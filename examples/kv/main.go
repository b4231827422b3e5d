// Kv is a key-value server that speaks the Redis protocol. It has PING, ECHO, GET,
// SET with EX and PX, DEL, INCR, EXPIRE, TTL, PUBLISH and SUBSCRIBE. With -cert and
// -key it serves TLS, which is compact unless -stock-tls is given. Values have up to
// 16 MB, and a client that leaves 64 MB of replies unread is disconnected.
package main

import (
	"context"
	"crypto/tls"
	"flag"
	"fmt"

	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/pubsub"
	"github.com/rouse-rt/rouse/core/server"
	"github.com/rouse-rt/rouse/core/stream"
	"github.com/rouse-rt/rouse/examples/internal/app"
)

func main() {
	certFile := flag.String("cert", "", "TLS certificate `file`, in PEM")
	keyFile := flag.String("key", "", "TLS key `file`, in PEM")
	stockTLS := flag.Bool("stock-tls", false, "stay on crypto/tls after the handshake, at some kilobytes for each connection")
	app.Main(func(ctx context.Context, a app.App) error {
		db := &database{
			keys: keyspace{entries: map[string]*entry{}},
			hub:  pubsub.New[pubsub.Bytes](pubsub.Options{Limit: maxBacklog}),
		}
		if *certFile != "" || *keyFile != "" {
			cert, err := tls.LoadX509KeyPair(*certFile, *keyFile)
			if err != nil {
				return fmt.Errorf("TLS needs -cert and -key: %w", err)
			}
			db.tls = &tls.Config{Certificates: []tls.Certificate{cert}}
			if !*stockTLS {
				db.tls = stream.Compact(db.tls)
			}
		}
		ln, err := a.Listen()
		if err != nil {
			return err
		}
		return server.Serve(ctx, ln, a.Poller.New, func(c *netio.Conn) *serveMachine { return serveFuture(db, c) }, a.Options()...)
	})
}
