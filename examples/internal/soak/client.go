//go:build unix

package main

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"time"
)

// A manner is a way for a client to behave. A rude one checks nothing.
type manner struct {
	name string
	rude bool
	act  func(*client) error
}

var tcpManners = []manner{
	{"plain", false, func(c *client) error { return c.converse(c.size(), false, 0) }},
	{"half-close", false, func(c *client) error { return c.converse(c.size(), true, 0) }},
	{"small writes", false, func(c *client) error {
		c.chunk = 1 + c.random.IntN(1500)
		return c.converse(min(c.size(), 100*c.chunk), c.toss(), 0)
	}},
	{"a byte at a time", false, func(c *client) error {
		c.chunk = 1
		return c.converse(min(c.size(), 100), c.toss(), 0)
	}},
	{"late reader", false, func(c *client) error {
		return c.converse(max(c.size(), c.size(), c.size()), c.toss(), upTo(c.random, c.dawdle))
	}},
	{"abort", true, func(c *client) error {
		request := c.script(c, c.size()).request
		c.left = c.random.IntN(len(request) + 1 + c.random.IntN(2)*500) // some end in a TLS handshake
		_, err := c.secured().Write(request)
		return err
	}},
	{"stalled reader", true, func(c *client) error {
		conn, request := c.secured(), c.script(c, c.largest/8).request
		for range 128 {
			if _, err := conn.Write(request); err != nil {
				return err
			}
		}
		return nil
	}},
	{"garbage", true, func(c *client) error {
		conn := net.Conn(c)
		if c.toss() {
			conn = c.secured()
		}
		request := c.script(c, c.size()).request
		_, err := conn.Write(append(request[:c.random.IntN(len(request)+1)], c.bytes(c.random.IntN(10_000))...))
		return err
	}},
	{"silent", true, func(*client) error { return nil }},
}

var udpManners = []manner{{"datagrams", false, (*client).datagrams}}

// errWrong marks bytes that are never right, unlike a connection that is cut short.
var errWrong = errors.New("wrong reply")

// A client is one connection, with a wire under it that can chop and cut its writes.
type client struct {
	net.Conn
	*process
	random   *rand.Rand
	largest  int           // size of a script
	dawdle   time.Duration // the longest stall
	rude     bool
	chunk    int // the longest write, if positive
	left     int // bytes until the wire is cut, unless negative
	received int
}

// visit connects once. Heavy visits fill buffers; the others are small and quick,
// so that descriptors come and go fast.
func (p *process) visit(m manner, heavy bool, random *rand.Rand) error {
	famine := p.famine.Load()
	conn, err := p.dial()
	c := &client{Conn: conn, process: p, random: random, rude: m.rude, left: -1, largest: 2 << 10, dawdle: 10 * time.Millisecond}
	if heavy {
		c.largest, c.dawdle = p.largest, 300*time.Millisecond
	}
	if err == nil {
		defer conn.Close()
		if m.rude {
			return c.misbehave(m)
		}
		err = m.act(c)
		p.received.Add(int64(c.received))
	}
	hungry := famine%2 == 1 || famine != p.famine.Load()
	switch {
	case err == nil:
		p.checked.Add(1)
		return nil
	case errors.Is(err, errWrong), errors.Is(err, os.ErrDeadlineExceeded):
	case p.stopping.Load(), p.dials && hungry && c.received == 0:
		return nil
	}
	return fmt.Errorf("%s client, after %d bytes: %w", m.name, c.received, err)
}

// misbehave acts for a short time, and leaves with a close, a half-close or a reset.
func (c *client) misbehave(m manner) error {
	c.process.rude.Add(1)
	if err := c.SetDeadline(time.Now().Add(upTo(c.random, c.dawdle))); err != nil {
		return err
	}
	_ = m.act(c) // the server may treat it as it likes
	tcp := c.Conn.(*net.TCPConn)
	if c.toss() {
		_ = tcp.CloseWrite()
	}
	if c.toss() {
		time.Sleep(upTo(c.random, c.dawdle/4))
	}
	if c.toss() {
		_ = tcp.SetLinger(0)
	}
	return nil
}

func (c *client) converse(size int, early bool, stall time.Duration) error {
	return c.follow(c.script(c, size), early, stall)
}

// follow sends a script while it checks the reply, to the end of the stream.
// Unless early, it half-closes only once it has its answers, since a FIN would
// wake a server that has missed an event.
func (c *client) follow(s script, early bool, stall time.Duration) error {
	conn := c.secured()
	answered, sent := make(chan struct{}), make(chan error, 1)
	go func() {
		_, err := conn.Write(s.request)
		if !early {
			<-answered
		}
		sent <- errors.Join(err, conn.CloseWrite())
	}()
	time.Sleep(stall)
	r := bufio.NewReader(conn)
	err := s.reply(r)
	close(answered)
	if err == nil && s.ending != nil {
		err = s.ending(r)
	}
	if err == nil {
		err = expectEOF(r)
	}
	if err != nil {
		_ = c.Close() // ends the write
	}
	return cmp.Or(err, <-sent)
}

// datagrams sends a burst, and gets all of it back. The bursts of all clients fit
// in the server's socket, so the kernel drops none.
func (c *client) datagrams() error {
	defer context.AfterFunc(c.exited, func() { _ = c.Close() })()
	burst := make([]string, 1+c.random.IntN(8))
	for i := range burst {
		burst[i] = string(c.bytes(c.size() / len(burst)))
		if err := c.unlessStopping(func() error { _, err := io.WriteString(c.Conn, burst[i]); return err }); err != nil {
			return err
		}
	}
	for buf := make([]byte, c.largest+1); len(burst) > 0; {
		n, err := c.Read(buf)
		if err != nil {
			return err
		}
		i := slices.Index(burst, string(buf[:n]))
		if i < 0 {
			return fmt.Errorf("%w: a datagram of %d bytes that was not sent", errWrong, n)
		}
		burst = slices.Delete(burst, i, i+1)
	}
	return nil
}

type halfCloser interface {
	net.Conn
	CloseWrite() error
}

// secured returns the connection, under TLS if the service has it.
func (c *client) secured() halfCloser {
	if c.tls == nil {
		return c
	}
	config := c.tls.Clone()
	if c.toss() {
		config.MaxVersion = tls.VersionTLS12
	}
	return tls.Client(c, config)
}

func (c *client) CloseWrite() error { return c.Conn.(*net.TCPConn).CloseWrite() }

func (c *client) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.received += n
	return n, err
}

func (c *client) Write(p []byte) (written int, err error) {
	for i := 0; written < len(p) && err == nil; i++ {
		part := p[written:]
		if c.chunk > 0 {
			part = part[:min(len(part), c.chunk)]
			if i%16 == 1 {
				time.Sleep(time.Microsecond) // or the server would find them all together
			}
		}
		if c.left == 0 {
			return written, io.ErrShortWrite
		} else if c.left > 0 {
			part = part[:min(len(part), c.left)]
			c.left -= len(part)
		}
		var n int
		n, err = c.Conn.Write(part)
		written += n
	}
	return written, err
}

func (c *client) toss() bool { return c.random.IntN(2) == 0 }

// size is as often small as large, on a scale of powers of two.
func (c *client) size() int {
	return c.random.IntN(c.largest>>c.random.IntN(bits.Len(uint(c.largest))) + 1)
}

func (c *client) bytes(n int) []byte {
	var seed [32]byte
	for i := range seed {
		seed[i] = byte(c.random.Uint32())
	}
	p := make([]byte, n)
	_, _ = rand.NewChaCha8(seed).Read(p) // never fails
	return p
}
