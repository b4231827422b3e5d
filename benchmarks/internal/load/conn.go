//go:build linux

package load

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rouse-rt/rouse/benchmarks/internal/rawio"
)

// A conn is one of the generator's sockets.
type conn struct {
	id, fd   int
	far      *conn // where its bytes arrive: itself, except through a proxy
	tls      *tls.Conn
	readable bool
	unsent   []byte
	expect   []byte        // the rest of the reply
	due      time.Duration // when the request was meant to leave

	pipeline, replies []byte // a KV connection repeats these

	web *webConn // takes the place of expect
}

func (g *Generator) newConn() *conn {
	c := &conn{id: len(g.conns), fd: -1}
	c.far = c
	g.conns = append(g.conns, c)
	return c
}

func (g *Generator) dial(c *conn) (err error) {
	kind := unix.SOCK_STREAM
	if g.job.Protocol == UDP {
		kind = unix.SOCK_DGRAM
	}
	if c.fd, err = unix.Socket(unix.AF_INET, kind|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0); err != nil {
		return err
	}
	if err := unix.Connect(c.fd, &g.addr); err != nil && err != unix.EINPROGRESS {
		return err
	}
	if err := g.adopt(c); err != nil {
		return err
	}
	switch g.job.Protocol {
	case TLS, KVTLS, GatewayTLS:
		return c.handshake(g.tls)
	case Proxy:
		// Dials go one at a time, so the next upstream connection is c's.
		if err := await(g.upstream, unix.POLLIN); err != nil {
			return err
		}
		c.far = g.newConn()
		c.far.far = c
		if c.far.fd, err = rawio.Accept(g.upstream); err != nil {
			return err
		}
		return g.adopt(c.far)
	}
	return nil
}

// adopt sets the options of c's socket and watches it.
func (g *Generator) adopt(c *conn) error {
	if g.job.Protocol == UDP {
		return unix.EpollCtl(g.epoll, unix.EPOLL_CTL_ADD, c.fd,
			&unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(c.id)})
	}
	if err := unix.SetsockoptInt(c.fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1); err != nil {
		return err
	}
	// The server sees an ordinary end of stream, but no port is left in TIME_WAIT.
	if err := unix.SetsockoptInt(c.fd, unix.IPPROTO_TCP, unix.TCP_LINGER2, -1); err != nil {
		return err
	}
	return rawio.Watch(g.epoll, c.fd, c.id)
}

func (c *conn) send(p []byte) error {
	switch {
	case len(p) == 0:
		return nil
	case c.tls != nil:
		if _, err := c.tls.Write(p); err != nil {
			return err
		}
	case len(c.unsent) > 0:
		c.unsent = slices.Concat(c.unsent, p) // a copy, because messages are shared
	default:
		c.unsent = p
	}
	return c.flush()
}

// check compares what has arrived with what is due.
func (c *conn) check(p []byte) error {
	if c.web != nil {
		return c.checkWeb(p)
	}
	if !bytes.HasPrefix(c.expect, p) {
		return fmt.Errorf("wrong reply: got %.40q, want %.40q", p, c.expect)
	}
	c.expect = c.expect[len(p):]
	return nil
}

// waiting reports whether some of a reply is still due.
func (c *conn) waiting() bool {
	if c.web != nil {
		return c.web.response != nil || c.web.frames.waiting()
	}
	return len(c.expect) > 0
}

// closing reports whether the server has been asked to close.
func (c *conn) closing() bool {
	return c.web != nil && c.web.response == nil && c.web.frames.closing
}

func (c *conn) flush() (err error) {
	if len(c.unsent) > 0 {
		c.unsent, err = rawio.Send(c.fd, c.unsent)
	}
	return err
}

// receive returns EAGAIN when there is nothing more.
func (c *conn) receive(p []byte) (int, error) {
	if c.tls != nil {
		return c.tls.Read(p)
	}
	return c.read(p)
}

func (c *conn) read(p []byte) (int, error) {
	if !c.readable {
		return 0, unix.EAGAIN
	}
	n, err := rawio.Recv(c.fd, p)
	c.readable = n == len(p)
	if n == 0 && err == nil {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// await blocks until fd is ready. Only connection set-up uses it.
func await(fd int, events int16) error {
	for {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: events}}, int(patience.Milliseconds()))
		if n == 0 {
			return os.ErrDeadlineExceeded
		} else if err != unix.EINTR {
			return err
		}
	}
}
