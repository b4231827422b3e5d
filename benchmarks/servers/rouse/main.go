//go:build unix

// Rouse is an echo server on one executor, in any style and on any poller.
package main

//go:generate go run github.com/rouse-rt/rouse/core/cmd/asyncgen

import (
	"errors"
	"flag"
	"io"
	"net"
	"syscall"

	"github.com/rouse-rt/rouse/benchmarks/internal/setup"
	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/stream"
	"github.com/rouse-rt/rouse/examples/pollers"
)

type task = core.Future[core.Void]

// A style is a way to write the echo server and the UDP task.
type style struct {
	echo func(setup.Config) error
	udp  func(*netio.UDPConn) task
}

var styles = map[string]style{
	"hand": {
		echo: spawning(func(c *netio.Conn) task { return &handEcho{c: c} }),
		udp:  func(c *netio.UDPConn) task { return &handUDP{c: c, batch: newBatch()} },
	},
	"coro": {
		echo: spawning(func(c *netio.Conn) task { return core.AsyncVoid(func(co *core.Co) error { return echo(co, c) }) }),
		udp:  func(c *netio.UDPConn) task { return core.AsyncVoid(func(co *core.Co) error { return echoUDP(co, c) }) },
	},
	"gen": {
		echo: spawning(func(c *netio.Conn) task { return echoFuture(c) }),
		udp:  func(c *netio.UDPConn) task { return echoUDPFuture(c) },
	},
	"buffered":  {echo: spawning(func(c *netio.Conn) task { return echoBufferedFuture(c) })},
	"copy":      {echo: spawning(func(c *netio.Conn) task { return echoCopyFuture(c) })},
	"select":    {echo: func(cfg setup.Config) error { return serveWorkers(cfg, selectLoopFuture) }},
	"select5":   {echo: func(cfg setup.Config) error { return serveWorkers(cfg, selectLoop5Future) }},
	"unbatched": {udp: func(c *netio.UDPConn) task { return echoUnbatchedFuture(c) }},
}

var poller = pollers.All[0]

func main() {
	s := styles["hand"]
	flag.Var(&poller, "poller", pollers.Names())
	flag.Func("style", "hand (the default), gen, coro, buffered, copy, select, select5 or unbatched; TLS is always gen", func(name string) error {
		if s = styles[name]; s.echo == nil && s.udp == nil {
			return errors.New("no such style")
		}
		return nil
	})
	compact := flag.Bool("compact", false, "use compact TLS")
	setup.Main(map[string]func(setup.Config) error{
		"echo": func(cfg setup.Config) error { return s.echo(cfg) },
		"tls": func(cfg setup.Config) error {
			config, err := cfg.TLS()
			if err != nil {
				return err
			}
			if *compact {
				config = stream.Compact(config)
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

func listen(cfg setup.Config) (*netio.Listener, error) {
	return netio.ListenConfig{KeepAlive: -1}.Listen("tcp", cfg.Addr)
}

func spawning(handle func(*netio.Conn) task) func(setup.Config) error {
	return func(cfg setup.Config) error { return serve(cfg, handle) }
}

// unlessPeerLeft drops the errors with which connections ordinarily end. Nobody
// collects a connection's result, so the executor would log them.
func unlessPeerLeft(err error) error {
	for _, end := range []error{io.EOF, io.ErrUnexpectedEOF, syscall.ECONNRESET, syscall.EPIPE} {
		if errors.Is(err, end) {
			return nil
		}
	}
	return err
}

// serve spawns a task for each connection, with no package server between.
func serve(cfg setup.Config, handle func(*netio.Conn) task) error {
	ln, err := listen(cfg)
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
