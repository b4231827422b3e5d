package web

import (
	"context"

	"github.com/rouse-rt/rouse/core/netio"
)

// listen returns a new listener: Windows can neither hand one on nor ask for a restart.
func listen(ctx context.Context, addr string) (context.Context, *netio.Listener, error) {
	ln, err := netio.Listen("tcp", addr)
	return ctx, ln, err
}
