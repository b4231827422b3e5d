//go:build unix

// Rouse is an echo server on one executor, in any style and on any poller.
package main

//go:generate go run github.com/rouse-rt/rouse/core/cmd/asyncgen

import (
	"errors"
	"flag"
	"net"

	"github.com/rouse-rt/rouse/benchmarks/internal/setup"
	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/examples/pollers"
)

type task = core.Future[core.Void]

// A style makes the task of each mode, written one way.
type style struct {
	echo func(*netio.Conn) task
	udp  func(*netio.UDPConn) task
}

var styles = map[string]style{
	"hand": {
		echo: func(c *netio.Conn) task { return &handEcho{c: c} },
		udp:  func(c *netio.UDPConn) task { return &handUDP{c: c, batch: newBatch()} },
	},
	"coro": {
		echo: func(c *netio.Conn) task { return core.AsyncVoid(func(co *core.Co) error { return echo(co, c) }) },
		udp:  func(c *netio.UDPConn) task { return core.AsyncVoid(func(co *core.Co) error { return echoUDP(co, c) }) },
	},
	"gen": {
		echo: func(c *netio.Conn) task { return echoFuture(c) },
		udp:  func(c *netio.UDPConn) task { return echoUDPFuture(c) },
	},
	"buffered":  {echo: func(c *netio.Conn) task { return echoBufferedFuture(c) }},
	"unbatched": {udp: func(c *netio.UDPConn) task { return echoUnbatchedFuture(c) }},
}

var poller = pollers.All[0]

func main() {
	s := styles["hand"]
	flag.Var(&poller, "poller", pollers.Names())
	flag.Func("style", "hand (the default), gen, coro, buffered or unbatched; TLS is always gen", func(name string) error {
		if s = styles[name]; s.echo == nil && s.udp == nil {
			return errors.New("no such style")
		}
		return nil
	})
	setup.Main(map[string]func(setup.Config) error{
		"echo": func(cfg setup.Config) error { return serve(cfg, s.echo) },
		"tls": func(cfg setup.Config) error {
			config, err := cfg.TLS()
			if err != nil {
				return err
			}
			return serve(cfg, func(c *netio.Conn) task { return echoTLSFuture(c, config) })
		},
		"udp": func(cfg setup.Config) error {
			c, err := netio.ListenUDP("udp", cfg.Addr)
			if err != nil {
				return err
			}
			return run(c.LocalAddr(), s.udp(c))
		},
	})
}

func serve(cfg setup.Config, handle func(*netio.Conn) task) error {
	ln, err := netio.ListenConfig{KeepAlive: -1}.Listen("tcp", cfg.Addr)
	if err != nil {
		return err
	}
	return run(ln.Addr(), core.PollFunc[core.Void](func(cx *core.Context) (core.Void, error) {
		for {
			c, err := ln.Accept().Poll(cx)
			if err != nil {
				return core.Void{}, err
			}
			core.Spawn(cx, handle(c))
		}
	}))
}

func run(addr net.Addr, root task) error {
	p, err := poller.New()
	if err != nil {
		return err
	}
	ex := core.NewExecutor(core.WithPoller(p))
	defer ex.Close()
	setup.Ready(addr)
	_, err = core.BlockOn(ex, root)
	return err
}
