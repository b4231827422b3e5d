package stream_test

import (
	"crypto/tls"
	"io"
	"net"
	"os"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/testkit"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/stream"
)

func listen(t *testing.T) *netio.Listener {
	ln, err := netio.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	return ln
}

func dial(t *testing.T, addr net.Addr) *net.TCPConn {
	c, err := net.Dial("tcp", addr.String())
	must(t, err)
	t.Cleanup(func() { _ = c.Close() })
	must(t, c.SetDeadline(time.Now().Add(time.Minute)))
	return c.(*net.TCPConn)
}

// tcpPair returns our end of a connection, and package net's.
func tcpPair(t *testing.T) (c *netio.Conn, peer *net.TCPConn) {
	ln := listen(t)
	defer ln.Close()
	peer = dial(t, ln.Addr())
	testkit.Run(t, func(co *core.Co) { c = await(t, co, ln.Accept()) })
	t.Cleanup(func() { _ = c.Close() })
	return c, peer
}

func TestReadDeadlineIsNotPermanent(t *testing.T) {
	clientConfig, serverConfig := configs(t)
	c, raw := tcpPair(t)
	peer := tls.Client(raw, clientConfig)
	testkit.Run(t, func(co *core.Co) {
		wrote := new(core.Shared[int])
		go func() { wrote.Complete(peer.Write([]byte("hel"))) }()
		s := stream.New(await(t, co, stream.TLSServer(c, serverConfig)))
		await(t, co, wrote)
		must(t, c.SetReadDeadline(time.Now().Add(20*time.Millisecond)))
		assert.ErrorIs(t, core.Do(co, s.ReadLine()), os.ErrDeadlineExceeded)
		must(t, c.SetReadDeadline(time.Time{}))
		_, err := peer.Write([]byte("lo\n"))
		must(t, err)
		assert.Equal(t, "hello", string(await(t, co, s.ReadLine())))
	})
}

func TestNetListenerSpreadsConnectionsAndEndsWithItsExecutor(t *testing.T) {
	testkit.NoLeaks(t)
	own, other := testkit.NewExecutor(t), testkit.NewExecutor(t)
	defer other.Close()
	ln := stream.NetListener(own, listen(t), other)
	go core.BlockOn(own, new(core.Shared[int])) //nolint:errcheck // it ends by Close

	var conns []net.Conn
	for range 4 {
		peer := dial(t, ln.Addr())
		c, err := ln.Accept()
		must(t, err)
		assert.Equal(t, peer.LocalAddr().String(), c.RemoteAddr().String())
		conns = append(conns, c)
	}
	assert.EqualValues(t, 2, other.Stats().Tasks)

	time.AfterFunc(10*time.Millisecond, func() { _ = own.Close() })
	_, err := conns[0].Read(make([]byte, 1))
	assert.ErrorIs(t, err, net.ErrClosed)
	_, err = ln.Accept()
	assert.ErrorIs(t, err, net.ErrClosed)
	must(t, own.Close())
	runtime.KeepAlive(conns)
}

func TestLastWordsOfAPeerAreReadAfterAWriteHasFailed(t *testing.T) {
	c, peer := tcpPair(t)
	testkit.Run(t, func(co *core.Co) {
		s := stream.New(c)
		_, err := s.ReadLine().Poll(co.Context()) // the socket is known to be empty
		assert.Equal(t, core.ErrPending, err)
		_, err = io.WriteString(peer, "too large\n")
		must(t, err)
		must(t, peer.Close())
		for err == nil {
			err = core.Do(co, s.WriteAll(make([]byte, 32<<10)))
		}
		assert.Equal(t, "too large", string(await(t, co, s.ReadLine())))
	})
}

func TestResetThatAnUnaskedWriteTookIsNoCleanEnd(t *testing.T) {
	c, peer := tcpPair(t)
	must(t, peer.SetLinger(0))
	must(t, peer.Close())
	testkit.Run(t, func(co *core.Co) {
		s := stream.New(c)
		settle(co)
		await(t, co, s.WriteAll([]byte("ack")))
		settle(co)
		assert.ErrorIs(t, core.Do(co, s.ReadAvailable()), syscall.ECONNRESET)
	})
}
