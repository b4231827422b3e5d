//go:build unix

package stream_test

import (
	"bytes"
	"context"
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
	"github.com/rouse-rt/rouse/core/pollerkit"
	"github.com/rouse-rt/rouse/core/server"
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

func TestReplySurvivesAHandlerThatLeavesInputUnread(t *testing.T) {
	clientConfig, serverConfig := configs(t)
	for _, secure := range []bool{false, true} {
		ln, reply := listen(t), noise(8<<20)
		ctx, stop := context.WithCancel(t.Context())
		served := make(chan error)
		go func() {
			served <- server.Serve(ctx, ln, pollerkit.NewPoll, func(c *netio.Conn) core.Future[core.Void] {
				return core.AsyncVoid(func(co *core.Co) error {
					var conn stream.Conn = c
					if secure {
						conn = await(t, co, stream.TLSServer(c, serverConfig))
					}
					s := stream.New(conn)
					await(t, co, s.Peek(1))
					must(t, c.SetDeadline(time.Now().Add(time.Second)))
					defer c.SetDeadline(time.Now()) //nolint:errcheck // a deadline that has passed must not cut the reply
					return s.TryWrite(co.Context(), reply)
				})
			}, server.WithWorkers(1))
		}()

		var client net.Conn = dial(t, ln.Addr())
		if secure {
			client = tls.Client(client, clientConfig)
		}
		_, err := client.Write(make([]byte, 16<<20)) // all of it before it reads
		must(t, err)
		got, err := io.ReadAll(client)
		must(t, err)
		assert.True(t, bytes.Equal(reply, got))
		_ = client.Close()
		stop()
		must(t, <-served)
	}
}

func TestCloseLingersUntilASilentPeerHasTheReply(t *testing.T) {
	testkit.NoLeaks(t)
	c, peer := tcpPair(t)
	_, err := peer.Write(make([]byte, 20_000))
	must(t, err)
	testkit.Run(t, func(co *core.Co) {
		s := stream.New(c)
		await(t, co, s.ReadExactly(1))
		await(t, co, s.Write([]byte("no")))
		must(t, s.Close())
	})
	assert.ErrorIs(t, c.Close(), net.ErrClosed)
	got, err := io.ReadAll(peer)
	must(t, err)
	assert.Equal(t, "no", string(got))
}

func TestPeerSeesAResetWhenOutputIsLost(t *testing.T) {
	c, peer := tcpPair(t)
	testkit.Run(t, func(co *core.Co) {
		s := stream.New(c)
		must(t, c.SetWriteDeadline(time.Now().Add(50*time.Millisecond)))
		n, err := core.Await(co, s.Write(make([]byte, 64<<20)))
		assert.ErrorIs(t, err, os.ErrDeadlineExceeded)
		assert.Less(t, n, 64<<20)
		assert.ErrorIs(t, s.Close(), os.ErrDeadlineExceeded)
	})
	_, err := io.ReadAll(peer)
	assert.ErrorIs(t, err, syscall.ECONNRESET)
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

func TestStreamOnAPipe(t *testing.T) {
	testkit.NoLeaks(t)
	r, w, err := netio.Pipe()
	must(t, err)
	defer r.Close()
	testkit.Run(t, func(co *core.Co) {
		s, p := stream.New(w), noise(1<<20)
		must(t, s.TryWrite(co.Context(), p))
		must(t, s.Close())
		assert.True(t, bytes.Equal(p, await(t, co, readAll(stream.New(r)))))
	})
}

func TestClientThatWaitedForAnAnswerClosesAtOnce(t *testing.T) {
	if runtime.GOOS != "linux" && runtime.GOOS != "darwin" {
		t.Skip("this system is not asked whether output has arrived")
	}
	clientConfig, serverConfig := configs(t)
	for _, secure := range []bool{false, true} {
		c, raw := tcpPair(t)
		var conn stream.Conn = c
		var peer net.Conn = raw
		if secure {
			peer = tls.Server(raw, serverConfig)
		}
		go io.CopyN(peer, peer, 3) //nolint:errcheck // the answer is checked; the peer then stays open
		testkit.Run(t, func(co *core.Co) {
			if secure {
				conn = await(t, co, stream.TLSClient(c, clientConfig))
			}
			s := stream.New(conn)
			await(t, co, s.Write([]byte("hi\n")))
			assert.Equal(t, "hi", string(await(t, co, s.ReadLine())))
			must(t, s.Close())
			await(t, co, core.Yield(co.Context())) // close_notify leaves
			await(t, co, core.Yield(co.Context()))
			assert.ErrorIs(t, c.Close(), net.ErrClosed)
		})
	}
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
