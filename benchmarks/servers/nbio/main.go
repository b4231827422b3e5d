//go:build linux

// Nbio is an echo server on one poller of lesismal/nbio.
package main

import (
	"net"

	"github.com/lesismal/nbio"
	"github.com/lesismal/nbio/logging"

	"github.com/rouse-rt/rouse/benchmarks/internal/setup"
)

func main() {
	setup.Main(map[string]func(setup.Config) error{
		"echo": func(cfg setup.Config) error { return serve(cfg, "tcp", nbio.EPOLLET) },
		// It reads one datagram for each event, so edges would strand the rest.
		"udp": func(cfg setup.Config) error { return serve(cfg, "udp", nbio.EPOLLLT) },
	})
}

func serve(cfg setup.Config, network string, trigger uint32) error {
	logging.SetLevel(logging.LevelError)
	engine := nbio.NewEngine(nbio.Config{
		Network:        network,
		Addrs:          []string{cfg.Addr},
		EpollMod:       trigger,
		NPoller:        1,
		ReadBufferSize: setup.Scratch,
		Listen:         func(_, _ string) (net.Listener, error) { return cfg.Listen() },
	})
	// Write copies what it cannot send, and closes the connection if it fails.
	engine.OnData(func(c *nbio.Conn, data []byte) { _, _ = c.Write(data) })
	if err := engine.Start(); err != nil {
		return err
	}
	setup.Ready(engine.Addrs[0])
	select {}
}
