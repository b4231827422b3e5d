package nethttp_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/nethttp"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/pollerkit"
	"github.com/rouse-rt/rouse/core/server"
)

func Example() {
	listen := func() *netio.Listener {
		ln, err := netio.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			log.Fatal(err)
		}
		return ln
	}
	devices, admin, mux := listen(), listen(), http.NewServeMux()
	serveDevice := func(c *netio.Conn) core.Future[core.Void] {
		return core.AsyncVoid(func(co *core.Co) error { return core.Do(co, c.WriteAll([]byte("hello\n"))) })
	}
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok") })

	ctx, stop := context.WithCancel(context.Background())
	go func() {
		defer stop()
		fmt.Println(get(http.DefaultClient, fmt.Sprintf("http://%s/healthz", admin.Addr())))
	}()

	s := server.New(pollerkit.NewPoll, server.WithMaxConns(100_000), server.WithMaxConnsPerPeer(100))
	server.Handle(s, devices, serveDevice)
	nethttp.New(s, &http.Server{Handler: mux}).Handle(admin)
	err := s.Run(ctx)
	fmt.Println(err)
	// Output:
	// ok
	// <nil>
}
