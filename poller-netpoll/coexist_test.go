//go:build darwin || (linux && (amd64 || arm64 || loong64 || riscv64))

package netpollpoller_test

import (
	"context"
	"errors"
	"testing"

	"github.com/cloudwego/netpoll"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core/pollertest"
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

func TestRunsBesideAnOrdinaryServer(t *testing.T) {
	addr, stop := serveOrdinary(t)
	pollertest.Coexist(t, netpollpoller.New, addr, stop)
}
