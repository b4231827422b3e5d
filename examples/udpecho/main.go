// Udpecho sends every datagram back to its sender, in batches.
package main

import (
	"context"
	"errors"
	"log/slog"
	"net/netip"
	"syscall"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/examples/internal/app"
)

func echo(co *core.Co, c *netio.UDPConn) error {
	batch := make([]netio.Message[netip.AddrPort], 32)
	for i := range batch {
		batch[i].Data = make([]byte, 64<<10) // no datagram is longer
	}
	for {
		n, err := core.Await(co, c.RecvBatch(batch))
		if err != nil {
			return err
		}
		for replies := batch[:n]; len(replies) > 0; {
			sent, err := core.Await(co, c.SendBatch(replies))
			if err != nil { // one sender that cannot be reached must not stop the rest
				slog.Debug("reply dropped", "to", replies[0].Addr, "error", err)
				sent = 1
			}
			replies = replies[sent:]
		}
	}
}

// sharePort lets each worker have a socket of its own on the one port.
func sharePort(_, _ string, c syscall.RawConn) (err error) {
	closed := c.Control(func(fd uintptr) { err = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_REUSEPORT, 1) })
	return errors.Join(closed, err)
}

// listen binds the first socket before it shares it, so that a port in use is an error.
func listen(address string, n int) ([]*netio.UDPConn, error) {
	c, err := netio.ListenUDP("udp", address)
	if err != nil {
		return nil, err
	}
	raw, err := c.SyscallConn()
	if err == nil && n > 1 {
		err = sharePort("", "", raw)
	}
	sockets := []*netio.UDPConn{c}
	for err == nil && len(sockets) < n {
		c, err = netio.ListenConfig{Control: sharePort}.ListenUDP("udp", c.LocalAddr().String())
		sockets = append(sockets, c)
	}
	return sockets, err
}

func main() {
	app.Main(func(ctx context.Context, a app.App) error {
		sockets, err := listen(a.Addr, a.Workers)
		if err != nil {
			return err
		}
		app.Announce(sockets[0].LocalAddr())
		workers, ctx := errgroup.WithContext(ctx)
		for _, c := range sockets {
			workers.Go(func() error {
				defer c.Close()
				ex, err := a.NewExecutor()
				if err != nil {
					return err
				}
				defer ex.Close()
				_, err = future.BlockOn(ctx, ex, core.AsyncVoid(func(co *core.Co) error { return echo(co, c) }))
				return err
			})
		}
		return workers.Wait()
	})
}
