//go:build linux

package main

import (
	"path/filepath"
	"slices"
	"strconv"

	"github.com/rouse-rt/rouse/benchmarks/internal/load"
	"github.com/rouse-rt/rouse/benchmarks/internal/report"
	"github.com/rouse-rt/rouse/benchmarks/internal/wspeer"
	"github.com/rouse-rt/rouse/examples/pollers"
)

// A server is a program, with the flags that make it one entrant.
type server struct {
	name      string
	role      report.Role
	dir       string // of its main package
	tags      string // to build it with
	flags     []string
	protocols []load.Protocol
	example   bool // it knows only the examples' flags
	idleOnly  bool // it enters only the comparisons of memory
	quiet     bool // it also enters the quiet rows, which are too slow for all
}

func servers() []server {
	type on = []load.Protocol
	all := []server{
		{name: "floor", role: report.Floor, dir: "servers/floor", protocols: on{load.Echo, load.UDP}},
		{name: "net", quiet: true, role: report.Peer, dir: "servers/net", protocols: on{load.Echo, load.UDP, load.TLS, load.Proxy, load.Publish}},
		{name: "gnet", quiet: true, role: report.Peer, dir: "servers/gnet", tags: "poll_opt", protocols: on{load.Echo, load.UDP}},
		{name: "netpoll", role: report.Peer, dir: "servers/netpoll", protocols: on{load.Echo}},
		{name: "nbio", quiet: true, role: report.Peer, dir: "servers/nbio", protocols: on{load.Echo, load.UDP}},
		{name: "redcon", role: report.Peer, dir: "servers/redcon", protocols: on{load.KV, load.KVTLS, load.Publish}},
	}
	for _, name := range []string{"nbhttp", "gws", "gorilla", "coder"} {
		all = append(all, server{name: name, role: report.Peer, dir: "servers/" + name, protocols: on{load.WSEcho, load.Gateway, load.GatewayTLS}})
	}
	rouse := func(style string, protocols ...load.Protocol) server {
		return server{name: "rouse-" + style, dir: "servers/rouse", flags: []string{"-style", style}, protocols: protocols}
	}
	example := func(name string, protocols ...load.Protocol) server {
		return server{name: "example-" + name, dir: "../examples/" + name, example: true, protocols: protocols}
	}
	gen := rouse("gen", load.Echo, load.UDP, load.TLS)
	gen.quiet = true
	gateway := example("gateway", load.Gateway, load.GatewayTLS)
	gateway.flags = []string{"-ping", wspeer.Idle.String()} // as for the peers, none falls due in a run
	stock := example("gateway", load.GatewayTLS)
	stock.name, stock.flags = stock.name+"-stock", append([]string{"-stock-tls"}, gateway.flags...)
	for _, base := range []server{
		rouse("hand", load.Echo, load.UDP),
		gen,
		rouse("coro", load.Echo, load.UDP),
		{name: "rouse-compact", dir: "servers/rouse", flags: []string{"-compact"}, protocols: on{load.TLS}},
		example("kv", load.KV, load.KVTLS, load.Publish),
		example("proxy", load.Proxy),
		example("wsecho", load.WSEcho),
		gateway,
	} {
		for _, p := range pollers.All {
			s := base
			s.name, s.flags = s.name+"-"+p.Name, append([]string{"-poller", p.Name}, s.flags...)
			all = append(all, s)
		}
	}
	echo := example("echo", load.Echo)
	echo.idleOnly = true // its loop is rouse-gen's
	select4, select5 := rouse("select", load.Echo), rouse("select5", load.Echo)
	copying := rouse("copy", load.Echo)
	select4.idleOnly, select5.idleOnly, copying.idleOnly = true, true, true
	return append(all, rouse("buffered", load.Echo), rouse("unbatched", load.UDP), select4, select5, copying, echo, stock)
}

// withBaseline adds a twin from another checkout for each server of rouse's.
func withBaseline(all []server, checkout string) []server {
	for _, s := range all {
		if s.role != report.Floor && s.role != report.Peer {
			s.name, s.dir = "old-"+s.name, filepath.Join(checkout, "benchmarks", s.dir)
			all = append(all, s)
		}
	}
	return all
}

func serverNames() (names []string) {
	for _, s := range servers() {
		names = append(names, s.name)
	}
	return names
}

func (s server) runs(w workload) bool {
	return slices.Contains(s.protocols, w.protocol) && (!s.idleOnly || w.method == memory) && (s.quiet || w.method != quiet)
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
	case load.TLS, load.KVTLS, load.GatewayTLS:
		args = append(args, "-cert", certFile, "-key", certFile)
	}
	return args
}
