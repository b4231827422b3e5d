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
		"echo": func(cfg setup.Config) error { return serve(cfg, "tcp") },
		"udp":  func(cfg setup.Config) error { return serve(cfg, "udp") },
	})
}

func serve(cfg setup.Config, network string) error {
	logging.SetLevel(logging.LevelError)
	engine := nbio.NewEngine(nbio.Config{
		Network:        network,
		Addrs:          []string{cfg.Addr},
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
