// Package web is what the examples that speak HTTP share: TLS with reloading, the
// PROXY protocol, and restarts that refuse no connection.
package web

import (
	"bufio"
	"context"
	"flag"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/pires/go-proxyproto"

	"github.com/rouse-rt/rouse/core/nethttp"
	"github.com/rouse-rt/rouse/core/server"
	"github.com/rouse-rt/rouse/examples/internal/app"
)

var (
	certFile   = flag.String("cert", "", "TLS certificate `file`, in PEM; SIGHUP reloads it")
	keyFile    = flag.String("key", "", "TLS key `file`, in PEM")
	stockTLS   = flag.Bool("stock-tls", false, "leave TLS records to crypto/tls, which takes more memory")
	proxied    = flag.Bool("proxy-protocol", false, "require a PROXY v1 or v2 header on every connection")
	maxPerPeer = flag.Int("max-per-ip", 0, "most connections from one address; 0 for no cap")
	drain      = flag.Duration("drain", 0, "`time` over which a stop spreads its goodbyes")
	// Half of it outlasts the two seconds for which a stalled subscriber can hold up a publish.
	grace = flag.Duration("grace", 4500*time.Millisecond, "`time` that a client has to go after its goodbye")
)

// NewServer returns a server for the flags.
func NewServer(a app.App, options ...server.Option) *server.Server {
	flags := []server.Option{server.WithMaxConnsPerPeer(*maxPerPeer), server.WithDrain(*drain), server.WithGrace(*grace)}
	return server.New(a.Poller.New, slices.Concat(a.Options(), options, flags)...)
}

// Run serves handler on s until ctx ends or a successor has taken over.
func Run(ctx context.Context, a app.App, s *server.Server, handler http.Handler) error {
	config, err := loadTLS(ctx)
	if err != nil {
		return err
	}
	ctx, ln, err := listen(ctx, a.Addr)
	if err != nil {
		return err
	}
	var options []server.ListenerOption
	if *proxied {
		options = append(options, server.WithHeader(5*time.Second, readProxyHeader))
	}
	front := nethttp.New(s, &http.Server{Handler: handler, ReadTimeout: 30 * time.Second, IdleTimeout: 5 * time.Minute})
	if config != nil {
		front.HandleTLS(ln, config, options...)
	} else {
		front.Handle(ln, options...)
	}
	app.Announce(ln.Addr())
	return s.Run(ctx)
}

func readProxyHeader(r *bufio.Reader) (net.Addr, error) {
	header, err := proxyproto.Read(r)
	if err != nil || header.Command.IsLocal() { // a health check keeps the proxy's address
		return nil, err
	}
	return header.SourceAddr, nil
}
