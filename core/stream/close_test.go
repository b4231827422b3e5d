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
	"github.com/rouse-rt/rouse/core/internal/sock"
	"github.com/rouse-rt/rouse/core/internal/testkit"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/pollerkit"
	"github.com/rouse-rt/rouse/core/server"
	"github.com/rouse-rt/rouse/core/stream"
)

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
		await(t, co, s.WriteAll([]byte("no")))
		must(t, s.Close())
	})
	assert.ErrorIs(t, c.Close(), net.ErrClosed)
	got, err := io.ReadAll(peer)
	must(t, err)
	assert.Equal(t, "no", string(got))
}

func TestWriteDeadlineCostsNoAcceptedByte(t *testing.T) {
	c, peer := tcpPair(t)
	testkit.Run(t, func(co *core.Co) {
		s, got := stream.New(c), new(core.Shared[[]byte])
		must(t, c.SetWriteDeadline(time.Now().Add(50*time.Millisecond)))
		n, err := core.Await(co, s.WriteAll(make([]byte, 64<<20)))
		assert.ErrorIs(t, err, os.ErrDeadlineExceeded)
		assert.Less(t, n, 64<<20)
		must(t, s.Close())
		go func() { got.Complete(io.ReadAll(peer)) }()
		assert.Equal(t, n, len(await(t, co, got)))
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
			await(t, co, s.WriteAll([]byte("hi\n")))
			assert.Equal(t, "hi", string(await(t, co, s.ReadLine())))
			must(t, s.Close())
			assert.NoError(t, c.PollClose(co.Context()))
		})
	}
}

func TestPeerSeesAResetWhenTheExecutorCutsADrainShort(t *testing.T) {
	clientConfig, serverConfig := configs(t)
	for _, secure := range []bool{false, true} {
		c, raw := tcpPair(t)
		var peer net.Conn = raw
		if secure {
			peer = tls.Client(raw, clientConfig)
			go peer.(*tls.Conn).Handshake() //nolint:errcheck // the server's side is checked
		}
		ex := testkit.NewExecutor(t)
		_, err := core.BlockOn(ex, core.AsyncVoid(func(co *core.Co) error {
			var conn stream.Conn = c
			if secure {
				conn = await(t, co, stream.TLSServer(c, serverConfig))
			}
			s := stream.New(conn)
			must(t, s.TryWrite(co.Context(), make([]byte, 32<<20)))
			must(t, s.Close())
			return context.Canceled // which cancels the other tasks
		}))
		assert.Equal(t, context.Canceled, err)
		must(t, ex.Close())
		_, err = io.Copy(io.Discard, peer)
		assert.ErrorIs(t, sock.PortableNet(err), syscall.ECONNRESET)
	}
}
