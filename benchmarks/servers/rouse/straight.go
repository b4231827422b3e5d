//go:build unix

package main

import (
	"crypto/tls"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/stream"
)

// These functions are the coroutine style and, compiled, the generated one.

//rouse:future
func echo(co *core.Co, c *netio.Conn) error {
	defer c.Close()
	for {
		buf, err := core.Await(co, c.Borrow())
		if err != nil {
			return unlessPeerLeft(err)
		}
		err = core.Do(co, c.WriteAll(buf.Bytes()))
		buf.Release()
		if err != nil {
			return unlessPeerLeft(err)
		}
	}
}

//rouse:future
func echoUDP(co *core.Co, c *netio.UDPConn) error {
	batch := newBatch()
	for {
		n, err := core.Await(co, c.RecvBatch(batch))
		if err != nil {
			return err
		}
		for unsent := batch[:n]; len(unsent) > 0; unsent = unsent[n:] {
			if n, err = core.Await(co, c.SendBatch(unsent)); err != nil {
				return err
			}
		}
	}
}

//rouse:future
func echoUnbatched(co *core.Co, c *netio.UDPConn) error {
	for {
		m, err := core.Await(co, c.Recv(scratch))
		if err != nil {
			return err
		}
		if err := core.Do(co, c.SendTo(m.Data, m.Addr)); err != nil {
			return err
		}
	}
}

//rouse:future
func echoBuffered(co *core.Co, c *netio.Conn) error {
	s := stream.New(c)
	defer s.Close()
	for {
		if err := c.SetReadDeadline(time.Now().Add(time.Hour)); err != nil {
			return err
		}
		p, err := core.Await(co, s.ReadAvailable().Borrow())
		if err != nil {
			return unlessPeerLeft(err)
		}
		if err := core.Do(co, s.WriteAll(p)); err != nil {
			return unlessPeerLeft(err)
		}
	}
}

// echoCopy is echoTLS without TLS, so that the difference is what TLS costs.
//
//rouse:future
func echoCopy(co *core.Co, c *netio.Conn) error {
	defer c.Close()
	return unlessPeerLeft(core.Do(co, stream.Copy(c, c)))
}

//rouse:future
func echoTLS(co *core.Co, c *netio.Conn, config *tls.Config) error {
	secure, err := core.Await(co, stream.TLSServer(c, config))
	if err != nil {
		return unlessPeerLeft(err)
	}
	defer secure.Close()
	return unlessPeerLeft(core.Do(co, stream.Copy(secure, secure)))
}
