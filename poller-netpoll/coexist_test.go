//go:build darwin || dragonfly || ((freebsd || linux) && (amd64 || arm64 || loong64 || riscv64))

package netpollpoller_test

import (
	"context"
	"errors"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cloudwego/netpoll"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
	netpollpoller "github.com/rouse-rt/rouse/poller-netpoll"
)

func serveOrdinary(t *testing.T) (addr string, stop func() error) {
	ln, err := netpoll.CreateListener("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	loop, err := netpoll.NewEventLoop(func(_ context.Context, c netpoll.Connection) error {
		message, err := c.Reader().ReadBinary(c.Reader().Len())
		if err == nil {
			_, err = c.Write(message)
		}
		return err
	})
	require.NoError(t, err)
	ended := make(chan error, 1)
	go func() { ended <- loop.Serve(ln) }()
	return ln.Addr().String(), func() error { return errors.Join(loop.Shutdown(context.Background()), <-ended) }
}

// serveRouse echoes on an executor of its own. A message of "!" blocks that
// executor until thaw is closed.
func serveRouse(t *testing.T, thaw <-chan struct{}) (addr string, stop func() error) {
	p, err := netpollpoller.New()
	require.NoError(t, err)
	ex := core.NewExecutor(core.WithPoller(p))
	ln, err := netio.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	var running sync.WaitGroup
	running.Go(func() {
		_, err := core.BlockOn(ex, core.AsyncVoid(func(co *core.Co) error {
			defer ln.Close()
			c, err := core.Await(co, ln.Accept())
			if err != nil {
				return err
			}
			defer c.Close()
			for buf := make([]byte, 1); err == nil; {
				if err = core.Do(co, c.Read(buf)); err == nil {
					err = core.Do(co, c.WriteAll(buf))
				}
				if buf[0] == '!' {
					<-thaw
				}
			}
			return err
		}))
		assert.ErrorIs(t, err, core.ErrClosed)
	})
	return ln.Addr().String(), func() error { defer running.Wait(); return ex.Close() }
}

// dial returns a function that has each byte of a text echoed in turn.
func dial(t *testing.T, addr string) func(text string) {
	c, err := net.Dial("tcp", addr)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.Close()) })
	require.NoError(t, c.SetDeadline(time.Now().Add(30*time.Second)))
	return func(text string) {
		got := make([]byte, len(text))
		for i := range got {
			_, writeErr := c.Write([]byte{text[i]})
			_, readErr := c.Read(got[i : i+1])
			if !assert.NoError(t, errors.Join(writeErr, readErr)) {
				return
			}
		}
		assert.Equal(t, text, string(got))
	}
}

func TestRunsBesideAnOrdinaryServer(t *testing.T) {
	text, thaw := strings.Repeat("0123456789", 20), make(chan struct{})
	theirAddr, stopTheirs := serveOrdinary(t)
	firstAddr, stopFirst := serveRouse(t, thaw)
	secondAddr, stopSecond := serveRouse(t, thaw)
	theirs, first, second := dial(t, theirAddr), dial(t, firstAddr), dial(t, secondAddr)

	var clients sync.WaitGroup
	for _, echo := range []func(string){theirs, first, second} {
		clients.Go(func() { echo(text) })
	}
	clients.Wait()

	first("!") // a task that blocks holds up nobody else
	theirs(text)
	second(text)
	close(thaw)

	require.NoError(t, stopFirst())
	theirs(text)
	require.NoError(t, stopTheirs())
	second(text)
	require.NoError(t, stopSecond())
}
