//go:build unix

package netio

import "github.com/rouse-rt/rouse/core"

// PollWrite writes as much of p as the kernel takes, which unlike an io.Writer
// may be only a part. It never gives both a count and an error.
func (c *Conn) PollWrite(cx *core.Context, p []byte) (n int, err error) {
	if len(p) == 0 {
		return 0, c.wrap("write", c.checkOpen())
	}
	err = c.try(cx, core.Writable, func(fd int) (err error) {
		n, err = sysWrite(fd, p[:min(len(p), maxTransfer)], c.info.socket)
		return err
	})
	if err != nil {
		return 0, c.wrap("write", err)
	}
	return n, nil
}

// WriteSome returns a future for [Conn.PollWrite]. If it is cancelled, nothing was
// written.
func (c *Conn) WriteSome(p []byte) WriteSomeFuture { return WriteSomeFuture{waiter{c}, p} }

// WriteSomeFuture is the future of [Conn.WriteSome].
type WriteSomeFuture struct {
	waiter
	p []byte
}

// Poll implements [core.Future].
func (f WriteSomeFuture) Poll(cx *core.Context) (int, error) { return f.c.PollWrite(cx, f.p) }
