package netio

import (
	"errors"
	"log/slog"
	"net"
	"runtime"
	"syscall"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/output"
	"github.com/rouse-rt/rouse/core/internal/sock"
)

// Close ends the connection without waiting; tasks that wait for it get
// net.ErrClosed. It returns the error, if any, that has cost output.
//
// A background task sends what is queued, for as long as the peer takes some of
// it every 30 seconds. If a reply may still be on its way, that task also keeps
// the socket open until the peer has it.
func (c *Conn) Close() error {
	c.mu.Lock()
	if c.is(closing) {
		c.mu.Unlock()
		return c.describe("close", net.ErrClosed)
	}
	c.set(closing)
	if q := c.out.Load(); q != nil && q.writing {
		c.mu.Unlock()
		return nil // EndWrite goes on from here
	}
	return c.startClose()
}

// startClose needs mu, and unlocks it.
func (c *Conn) startClose() error {
	q, ex, lingers := c.out.Load(), c.source.Executor(), c.atRisk()
	if lingers = lingers && ex != nil; lingers {
		q = c.queue(ex)
	}
	if q != nil {
		c.send(q)
	}
	if q == nil || q.err != nil || q.size == 0 && !lingers || c.closeWrite() != nil {
		return c.finishClose()
	}
	q.lingers = lingers
	q.wakeAll()
	c.unlock()
	c.source.Interrupt()
	return nil
}

// atRisk reports whether more input, and so a reset, could destroy output.
// Lingering would also end the stream for a duplicate of the descriptor, which
// one that SyscallConn has exposed may have.
func (c *Conn) atRisk() bool {
	if !c.info.socket || c.is(readEnded) {
		return false
	}
	q := c.out.Load()
	return c.is(replied) || q != nil && q.size > 0 || c.is(wrote) && !c.is(exposed) && c.unacknowledged() > 0
}

// unacknowledged returns how much output the kernel holds for a TCP peer.
func (c *Conn) unacknowledged() (n int) {
	if _, tcp := c.info.local.(*net.TCPAddr); tcp {
		_ = c.call(func(fd int) error { n = sysUnacknowledged(fd); return nil }) // 0 if closed
	}
	return n
}

// KeepOpen hands c on: PollClose, and so a server whose handler has returned,
// waits for somebody else to close it.
func (c *Conn) KeepOpen() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if q := c.out.Load(); q != nil {
		q.kept = true
	} else if !c.is(closing) {
		c.queue(nil).kept = true // the first write sets its executor
	}
}

// PollClose closes c, unless that is done or KeepOpen was called, and finishes
// once its descriptor is free.
func (c *Conn) PollClose(cx *core.Context) error {
	c.mu.Lock()
	if q := c.out.Load(); !c.is(closing) && (q == nil || !q.kept) {
		c.mu.Unlock()
		_ = c.Close() // a loss is logged
		c.mu.Lock()
	}
	defer c.mu.Unlock()
	if q := c.out.Load(); q != nil {
		q.closers.Add(cx.Waker())
		return core.ErrPending
	}
	return nil
}

var errAborted = errors.New("the connection was aborted")

// Abort drops the output, resets a TCP connection and frees the descriptor now.
// It also cuts short the work that a Close has left.
func (c *Conn) Abort() error {
	c.mu.Lock()
	return c.abort(slog.LevelInfo, errAborted)
}

// abort needs mu, and unlocks it.
func (c *Conn) abort(level slog.Level, reason error) error {
	c.set(closing)
	lost := c.unacknowledged()
	if q := c.out.Load(); q != nil {
		lost += q.size
		q.consume(q.size)
	}
	c.resetOnClose()
	defer output.ReportLoss(c.source.Executor(), level, c.RemoteAddr(), lost, reason)
	return c.finishClose()
}

// resetOnClose keeps the peer from taking what it got for the whole.
func (c *Conn) resetOnClose() {
	_ = c.call(sock.ResetOnClose) // it fails for what cannot be reset
}

// finishClose frees the descriptor. It needs mu, and unlocks it.
func (c *Conn) finishClose() error {
	defer c.mu.Unlock()
	runtime.SetFinalizer(c, nil)
	q := c.out.Swap(nil)
	if q != nil {
		defer q.closers.Wake(nil)
		defer q.wakeAll()
		if q.lost {
			c.resetOnClose()
			_ = c.close() // the loss matters more
			return q.err
		}
	}
	return c.wrap("close", c.close())
}

// CloseWrite ends the stream after what was written, and leaves reading open.
// The write end of a pipe has no other half, so it is closed.
func (c *Conn) CloseWrite() error {
	if c.info.writeOnly {
		return c.Close()
	}
	c.mu.Lock()
	defer c.unlock()
	if err := c.checkOpen(); err != nil {
		return c.describe("close", err)
	}
	return c.closeWrite()
}

func (c *Conn) closeWrite() error {
	c.set(ending)
	if q := c.out.Load(); q != nil {
		q.wakeAll()
		if c.send(q); q.err != nil {
			return q.err
		}
	}
	return c.endStream()
}

// endStream sends the end of the stream if it is due and nothing is before it.
func (c *Conn) endStream() error {
	if q := c.out.Load(); !c.is(ending) || c.is(ended) || q != nil && (q.size > 0 || q.writing) {
		return nil
	}
	c.set(ended)
	return c.shutdown(syscall.SHUT_WR)
}

// CloseRead ends reading from a socket and leaves writing open.
func (c *Conn) CloseRead() error {
	if err := c.checkOpen(); err != nil {
		return c.describe("close", err)
	}
	return c.shutdown(syscall.SHUT_RD)
}

func (c *Conn) shutdown(how int) error {
	err := c.call(func(fd int) error { return shutdownError(fd, sock.Shutdown(fd, how)) })
	return c.wrap("close", named("shutdown", err))
}

// shutdownError drops the ENOTCONN that macOS and FreeBSD give for a Unix socket
// whose peer has closed, which is an orderly end. On TCP it may mean a reset.
func shutdownError(fd int, err error) error {
	if err == syscall.ENOTCONN {
		local, _ := sock.Getsockname(fd) // nil keeps the error
		if _, isUnix := local.(*syscall.SockaddrUnix); isUnix {
			return nil
		}
	}
	return err
}
