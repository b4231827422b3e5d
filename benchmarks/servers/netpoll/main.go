//go:build linux && !386

// Netpoll is an echo server on one poller of cloudwego/netpoll.
package main

import (
	"context"

	"github.com/cloudwego/netpoll"

	"github.com/rouse-rt/rouse/benchmarks/internal/setup"
)

func main() {
	setup.Main(map[string]func(setup.Config) error{"echo": serve})
}

func serve(cfg setup.Config) error {
	ln, err := cfg.Listen()
	if err != nil {
		return err
	}
	loop, err := netpoll.NewEventLoop(echo)
	if err != nil {
		return err
	}
	setup.Ready(ln.Addr())
	return loop.Serve(ln)
}

// echo uses the no-copy API: the input is released only once it is written.
func echo(_ context.Context, c netpoll.Connection) error {
	r, w := c.Reader(), c.Writer()
	buf, err := r.Next(r.Len())
	if err != nil {
		return err
	}
	if _, err := w.WriteBinary(buf); err != nil {
		return err
	}
	if err := w.Flush(); err != nil {
		return err
	}
	return r.Release()
}
