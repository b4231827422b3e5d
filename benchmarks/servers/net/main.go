// Net serves each workload with package net and a goroutine a connection.
package main

import (
	"crypto/tls"
	"io"
	"log"
	"net"

	"github.com/rouse-rt/rouse/benchmarks/internal/setup"
)

func main() {
	setup.Main(map[string]func(setup.Config) error{
		"echo": serveEcho, "udp": serveUDP, "tls": serveTLS, "proxy": serveProxy, "publish": servePublish,
	})
}

func serve(cfg setup.Config, handle func(net.Conn)) error {
	ln, err := cfg.Listen()
	if err != nil {
		return err
	}
	setup.Ready(ln.Addr())
	for {
		c, err := ln.Accept()
		if err != nil {
			return err
		}
		go handle(c)
	}
}

func echo(c net.Conn, size int) {
	defer c.Close()
	buf := make([]byte, size)
	for {
		n, err := c.Read(buf)
		if err != nil {
			return
		}
		if _, err := c.Write(buf[:n]); err != nil {
			return
		}
	}
}

func serveEcho(cfg setup.Config) error {
	return serve(cfg, func(c net.Conn) { echo(c, cfg.Buffer) })
}

func serveTLS(cfg setup.Config) error {
	config, err := cfg.TLS()
	if err != nil {
		return err
	}
	// A read gives one record at most, so a larger buffer would be wasted.
	return serve(cfg, func(c net.Conn) { echo(tls.Server(c, config), min(cfg.Buffer, 16<<10)) })
}

func serveProxy(cfg setup.Config) error {
	// Between two TCP connections, io.Copy uses splice.
	forward := func(dst, src net.Conn) {
		_, _ = io.Copy(dst, src)
		_ = dst.(*net.TCPConn).CloseWrite()
	}
	return serve(cfg, func(client net.Conn) {
		defer client.Close()
		upstream, err := net.Dial("tcp", cfg.To)
		if err != nil {
			log.Print(err)
			return
		}
		defer upstream.Close()
		done := make(chan struct{})
		go func() {
			forward(upstream, client)
			close(done)
		}()
		forward(client, upstream)
		<-done
	})
}

func serveUDP(cfg setup.Config) error {
	pc, err := net.ListenPacket("udp", cfg.Addr)
	if err != nil {
		return err
	}
	setup.Ready(pc.LocalAddr())
	c, buf := pc.(*net.UDPConn), make([]byte, setup.Scratch)
	for {
		n, from, err := c.ReadFromUDPAddrPort(buf)
		if err != nil {
			return err
		}
		if _, err := c.WriteToUDPAddrPort(buf[:n], from); err != nil {
			return err
		}
	}
}
