//go:build linux

package main

import (
	"slices"
	"strconv"

	"github.com/rouse-rt/rouse/benchmarks/internal/load"
	"github.com/rouse-rt/rouse/benchmarks/internal/report"
	"github.com/rouse-rt/rouse/examples/pollers"
)

// A server is a program, with the flags that make it one entrant.
type server struct {
	name      string
	role      report.Role
	dir       string // of its main package
	flags     []string
	protocols []load.Protocol
	example   bool // it knows only the examples' flags
	idleOnly  bool // it enters only the comparisons of memory
}

func servers() []server {
	peer := func(name string, protocols ...load.Protocol) server {
		return server{name: name, role: report.Peer, dir: "servers/" + name, protocols: protocols}
	}
	all := []server{
		{name: "floor", role: report.Floor, dir: "servers/floor", protocols: []load.Protocol{load.Echo, load.UDP}},
		peer("net", load.Echo, load.UDP, load.TLS, load.Proxy, load.Publish),
		peer("gnet", load.Echo, load.UDP),
		peer("netpoll", load.Echo),
		peer("nbio", load.Echo, load.UDP),
		peer("redcon", load.KV, load.Publish),
	}
	for _, style := range []string{"hand", "gen", "coro"} {
		for _, p := range pollers.All {
			all = append(all, server{
				name: "rouse-" + style + "-" + p.Name, dir: "servers/rouse",
				flags:     []string{"-style", style, "-poller", p.Name},
				protocols: []load.Protocol{load.Echo, load.UDP},
			})
		}
	}
	return append(all,
		server{name: "example-echo", dir: "../examples/echo", protocols: []load.Protocol{load.Echo}, example: true, idleOnly: true},
		server{name: "rouse-unbatched", dir: "servers/rouse", flags: []string{"-style", "unbatched"}, protocols: []load.Protocol{load.UDP}},
	)
}

func serverNames() (names []string) {
	for _, s := range servers() {
		names = append(names, s.name)
	}
	return names
}

func (s server) runs(w workload) bool {
	return slices.Contains(s.protocols, w.protocol) && (!s.idleOnly || w.method == memory)
}

// args is the command line for a row. Upstream is where a proxy sends to.
func (s server) args(r row, upstream, certFile string) []string {
	args := append([]string{"-addr", "127.0.0.1:0"}, s.flags...)
	if !s.example {
		args = append(args, "-mode", string(r.protocol), "-size", strconv.Itoa(r.size))
	}
	switch r.protocol {
	case load.Proxy:
		args = append(args, "-to", upstream)
	case load.TLS:
		args = append(args, "-cert", certFile, "-key", certFile)
	}
	return args
}
