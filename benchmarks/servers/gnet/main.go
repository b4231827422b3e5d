//go:build linux

// Gnet is an echo server on one event loop of panjf2000/gnet.
package main

import (
	"log"
	"net/netip"

	"github.com/panjf2000/gnet/v2"
	"golang.org/x/sys/unix"

	"github.com/rouse-rt/rouse/benchmarks/internal/setup"
)

func main() {
	setup.Main(map[string]func(setup.Config) error{
		"echo": func(cfg setup.Config) error { return serve("tcp://" + cfg.Addr) },
		"udp":  func(cfg setup.Config) error { return serve("udp://" + cfg.Addr) },
	})
}

func serve(addr string) error {
	// With ReusePort the loop accepts for itself, with no second loop to hand over from.
	return gnet.Run(&echo{}, addr, gnet.WithReusePort(true), gnet.WithReadBufferCap(setup.Scratch))
}

type echo struct{ gnet.BuiltinEventEngine }

func (*echo) OnTraffic(c gnet.Conn) gnet.Action {
	buf, _ := c.Next(-1) // -1 takes what there is and cannot fail
	if _, err := c.Write(buf); err != nil {
		return gnet.Close
	}
	return gnet.None
}

// OnBoot finds the port, which gnet tells only through the descriptor.
func (*echo) OnBoot(engine gnet.Engine) gnet.Action {
	fd, err := engine.Dup()
	if err != nil {
		log.Fatal(err)
	}
	defer unix.Close(fd)
	name, err := unix.Getsockname(fd)
	if err != nil {
		log.Fatal(err)
	}
	addr := name.(*unix.SockaddrInet4)
	setup.Ready(netip.AddrPortFrom(netip.AddrFrom4(addr.Addr), uint16(addr.Port)))
	return gnet.None
}
