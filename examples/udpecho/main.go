// Udpecho sends every datagram back to its sender, in batches.
package main

import (
	"context"
	"log/slog"
	"net/netip"

	"golang.org/x/sync/errgroup"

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

// listen gives each of n workers a socket of its own on the one port.
func listen(address string, n int) ([]*netio.UDPConn, error) {
	// Without ReusePort, a port in use is an error, and port 0 picks a free one.
	c, err := netio.ListenUDP("udp", address)
	if err != nil || n == 1 {
		return []*netio.UDPConn{c}, err
	}
	address, err = c.LocalAddr().String(), c.Close()
	var sockets []*netio.UDPConn
	for err == nil && len(sockets) < n {
		c, err = netio.ListenConfig{ReusePort: true}.ListenUDP("udp", address)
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
