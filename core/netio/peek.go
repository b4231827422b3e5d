package netio

import (
	"io"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/sock"
)

// PollPeek is [Conn.PollRead] on a socket, but leaves the bytes to be read. It is
// ready for as long as any are there, so it cannot wait for more.
func (c *Conn) PollPeek(cx *core.Context, p []byte) (n int, err error) {
	if err = c.enter(cx); err == nil && len(p) > 0 {
		err = c.try(cx, core.Readable, func(fd int) (err error) {
			if n, err = sock.Peek(fd, p); n == 0 && err == nil {
				return io.EOF
			}
			return err
		})
		c.readWaits = err == core.ErrPending
	}
	return max(n, 0), c.wrap("read", err)
}
