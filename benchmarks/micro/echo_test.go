//go:build unix

package micro

import (
	"errors"
	"io"
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
	syscallpoller "github.com/rouse-rt/rouse/poller-syscall"
)

//rouse:future
func echo(co *core.Co, c *netio.Conn) error {
	for {
		buf, err := core.Await(co, c.Borrow())
		if err != nil {
			return err
		}
		err = core.Do(co, c.WriteAll(buf.Bytes()))
		buf.Release()
		if err != nil {
			return err
		}
	}
}

type handEcho struct {
	c      *netio.Conn
	buf    [64]byte
	unsent []byte
}

func (e *handEcho) Poll(cx *core.Context) (_ core.Void, err error) {
	for n := 0; err == nil; {
		if len(e.unsent) == 0 {
			n, err = e.c.PollRead(cx, e.buf[:])
			e.unsent = e.buf[:n]
		} else {
			n, err = e.c.PollWrite(cx, e.unsent)
			e.unsent = e.unsent[n:]
		}
	}
	return core.Void{}, err
}

var echoStyles = []struct {
	name  string
	serve func(testing.TB, net.Conn)
}{
	{"hand", onExecutor(func(c *netio.Conn) *handEcho { return &handEcho{c: c} })},
	{"coro", onExecutor(func(c *netio.Conn) *core.Coroutine[core.Void] {
		return core.AsyncVoid(func(co *core.Co) error { return echo(co, c) })
	})},
	{"gen", onExecutor(echoFuture)},
	{"goroutine", func(_ testing.TB, c net.Conn) {
		defer c.Close()
		_, _ = io.Copy(struct{ io.Writer }{c}, struct{ io.Reader }{c}) // hides splice, which is slow on small messages
	}},
}

func onExecutor[F core.Future[core.Void]](handle func(*netio.Conn) F) func(testing.TB, net.Conn) {
	return func(tb testing.TB, accepted net.Conn) {
		c, err := netio.AdoptConn(accepted)
		p, pollerErr := syscallpoller.New()
		if err := errors.Join(err, pollerErr); err != nil {
			tb.Error(err)
			return
		}
		defer c.Close()
		ex := core.NewExecutor(core.WithPoller(p))
		defer ex.Close()
		if _, err := core.BlockOn(ex, handle(c)); err != io.EOF {
			tb.Error(err)
		}
	}
}

// roundTrip returns a function that has a goroutine on package net exchange one message with serve.
func roundTrip(tb testing.TB, serve func(testing.TB, net.Conn)) func() {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	defer ln.Close()
	client, err := net.Dial("tcp", ln.Addr().String())
	require.NoError(tb, err)
	accepted, err := ln.Accept()
	require.NoError(tb, err)
	var server sync.WaitGroup
	server.Go(func() { serve(tb, accepted) })
	tb.Cleanup(func() {
		require.NoError(tb, client.Close())
		server.Wait()
	})
	message := make([]byte, 32)
	return func() {
		if _, err = client.Write(message); err == nil {
			_, err = io.ReadFull(client, message)
		}
		if err != nil {
			tb.Fatal(err)
		}
	}
}

func BenchmarkEchoRoundTrip(b *testing.B) {
	for _, s := range echoStyles {
		styled(b, s.name, func(b *testing.B) {
			for trip := roundTrip(b, s.serve); b.Loop(); {
				trip()
			}
		})
	}
}
