//go:build darwin || dragonfly || freebsd || linux

package gnetpoller_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/panjf2000/gnet/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
	gnetpoller "github.com/rouse-rt/rouse/poller-gnet"
)

type gnetEcho struct {
	gnet.BuiltinEventEngine
	booted chan gnet.Engine
}

func (e *gnetEcho) OnBoot(engine gnet.Engine) gnet.Action {
	e.booted <- engine
	return gnet.None
}

func (e *gnetEcho) OnTraffic(c gnet.Conn) gnet.Action {
	if _, err := c.WriteTo(c); err != nil {
		return gnet.Close
	}
	return gnet.None
}

func serveOrdinary(t *testing.T) (addr string, stop func() error) {
	echo, ended := &gnetEcho{booted: make(chan gnet.Engine)}, make(chan error, 1)
	go func() { ended <- gnet.Run(echo, "tcp://127.0.0.1:0") }()
	var engine gnet.Engine
	select {
	case engine = <-echo.booted:
	case err := <-ended:
		require.FailNow(t, "gnet did not start", err)
	}
	// gnet tells the port only through its listener's descriptor.
	fd, err := engine.Dup()
	require.NoError(t, err)
	defer unix.Close(fd)
	bound, err := unix.Getsockname(fd)
	require.NoError(t, err)
	return fmt.Sprint("127.0.0.1:", bound.(*unix.SockaddrInet4).Port), func() error {
		return errors.Join(engine.Stop(context.Background()), <-ended)
	}
}

// serveRouse echoes on an executor of its own. A message of "!" blocks that
// executor until thaw is closed.
func serveRouse(t *testing.T, thaw <-chan struct{}) (addr string, stop func() error) {
	p, err := gnetpoller.New()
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
