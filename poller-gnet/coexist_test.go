//go:build darwin || dragonfly || freebsd || linux

package gnetpoller_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/panjf2000/gnet/v2"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/rouse-rt/rouse/core/pollertest"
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

func TestRunsBesideAnOrdinaryServer(t *testing.T) {
	addr, stop := serveOrdinary(t)
	pollertest.Coexist(t, gnetpoller.New, addr, stop)
}
