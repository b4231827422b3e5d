package netio

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/output"
)

const (
	// From directWrite bytes on, a copy costs more than a shared system call saves.
	// It is above a TLS record, so that the records of one write leave together.
	directWrite = 32 << 10
	// From sharedWrite bytes on, a reference costs less than a copy.
	sharedWrite  = 256
	maxHighWater = 512 << 20
)

var errEnded = fmt.Errorf("%w: %w after CloseWrite", syscall.EPIPE, io.ErrClosedPipe)

// SetHighWater sets how much queued output makes a write wait, up to 512 MB.
func (c *Conn) SetHighWater(n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.highWater = int32(min(max(n, 1), maxHighWater))
	if q := c.out.Load(); q != nil {
		q.wakeSender()
	}
}

// Unsent is safe from any goroutine. It makes a system call or two.
func (c *Conn) Unsent() (u Unsent) {
	c.mu.Lock()
	defer c.unlock()
	if q := c.out.Load(); q != nil {
		if q.blocked {
			c.send(q) // the kernel asks for more only once much of its buffer is free
		}
		u.Queued = q.size
	}
	u.InKernel = c.unacknowledged()
	u.Progress = c.sent.Load() - uint32(u.InKernel)
	return u
}

func (c *Conn) mark() int { return int(cmp.Or(c.highWater, DefaultHighWater)) }

// writeErr returns what keeps every write out. It needs mu.
func (c *Conn) writeErr() error {
	q := c.out.Load()
	switch {
	case q != nil && q.writing:
		return q.err
	case c.is(closing):
		return c.describe("write", net.ErrClosed)
	case c.is(sendFailed):
		return q.err
	case c.is(ending):
		return c.describe("write", errEnded)
	}
	return nil
}

// BeginWrite starts a write that is taken whole, if the send queue is below its
// high-water mark. After a nil result, PollWrite does not wait, and closing does
// not begin, until the EndWrite that must follow by the end of the poll. Pairs may
// nest. A layer is built on these; programs use WriteAll and TryWrite.
func (c *Conn) BeginWrite(cx *core.Context, ifFull IfFull) error {
	if err := c.enterWrite(cx); err != nil {
		return c.describe("write", err)
	}
	if c.writes == 0 {
		if ifFull != Exceed && c.source.Expired(core.Writable) {
			return c.describe("write", os.ErrDeadlineExceeded)
		}
		if err := c.turn.Finish(cx, ifFull); err != nil {
			return err
		}
		if err := c.admit(cx, ifFull); err != nil {
			return err
		}
	}
	c.writes++
	return nil
}

func (c *Conn) admit(cx *core.Context, ifFull IfFull) error {
	c.mu.Lock()
	defer c.unlock()
	if q := c.out.Load(); q != nil && q.size >= c.mark() {
		c.send(q)
	}
	if err := c.writeErr(); err != nil {
		return err
	}
	q := c.queue(cx.Executor())
	switch {
	case ifFull == Exceed:
		// A goodbye alone is not worth lingering for.
		if q.size == 0 && !c.is(replied) && c.unacknowledged() == 0 {
			c.clear(wrote)
		}
	case q.size < c.mark():
		c.set(wrote | replied)
		c.writeWaits = false
	case ifFull == Refuse:
		return ErrFull
	default:
		return c.waitInLine(cx, q, &q.writers)
	}
	q.writing, q.urgent = true, ifFull == Exceed
	return nil
}

// EndWrite ends what BeginWrite began. The bytes leave by the end of the poll,
// so the writes of one poll share a system call.
func (c *Conn) EndWrite(cx *core.Context) error {
	if c.writes--; c.writes > 0 {
		return nil
	}
	c.mu.Lock()
	q := c.out.Load()
	if q == nil { // Abort has taken it
		c.mu.Unlock()
		return c.describe("write", net.ErrClosed)
	}
	if q.writing = false; c.is(closing) {
		return c.startClose()
	}
	defer c.unlock()
	switch {
	case q.size == 0 || q.blocked:
		_ = c.endStream() // CloseWrite has returned already
	case q.urgent || q.size >= output.Whole || !cx.HoldBack(q.grown):
		c.send(q)
	case !q.held:
		q.held = true
		cx.Defer((*endOfPoll)(c))
	}
	q.grown = 0
	return q.err
}

// PollWrite takes as much of p as there is room for, which unlike an io.Writer
// may be only a part. It returns n > 0 or an error, never both, unless p is empty.
func (c *Conn) PollWrite(cx *core.Context, p []byte) (n int, err error) {
	if err := c.enterWrite(cx); err != nil || len(p) == 0 {
		return 0, c.wrap("write", err)
	}
	if c.writes > 0 {
		return c.enqueue(p, false)
	}
	if err := c.turn.Finish(cx, Wait); err != nil {
		return 0, err
	}
	// Several writers line up at the queue; at the socket, each event would wake them all.
	if c.out.Load() != nil || c.is(ending) || c.source.Contended(cx) {
		if !cx.Proceed() {
			return 0, core.ErrPending
		}
		if n, err = output.PutSome(cx, c, p); err == nil {
			err = c.endOwnWrite()
		}
		if err != nil {
			return 0, err
		}
		return n, nil
	}
	err = c.try(cx, core.Writable, func(fd int) (err error) {
		n, err = c.writeFD(fd, p[:min(len(p), maxTransfer)])
		return err
	})
	if c.writeWaits = err == core.ErrPending; err != nil {
		return 0, c.writeFailed(cx, err)
	}
	c.set(wrote)
	c.sent.Add(uint32(n))
	return n, nil
}

// writeFailed describes the error of a write that went past the queue. A socket
// reports its failure only once, so that is kept for the reader.
func (c *Conn) writeFailed(cx *core.Context, err error) error {
	if _, bare := err.(syscall.Errno); bare && c.info.socket {
		c.mu.Lock()
		defer c.unlock()
		if !c.is(closing) {
			c.fail(c.queue(cx.Executor()), err)
		}
	}
	return c.wrap("write", err)
}

func hungUp(err error) bool {
	return errors.Is(err, syscall.EPIPE) || errors.Is(err, syscall.ECONNRESET)
}

// enqueue takes all of a shared p. Otherwise it copies at most [output.Whole]
// bytes, after the kernel has had its fill of a large p.
func (c *Conn) enqueue(p []byte, shared bool) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock() // EndWrite attends to the queue
	if err := c.writeErr(); err != nil {
		return 0, err
	}
	q, sent := c.out.Load(), 0
	switch {
	case shared:
		q.share(p)
		return len(p), nil
	case len(p) >= directWrite && !q.blocked:
		q.share(p)
		if c.send(q); q.err != nil {
			return 0, q.err
		}
		if sent = len(p) - q.unshare(); !q.blocked && sent > 0 {
			return sent, nil
		}
	}
	n := min(len(p), sent+output.Whole)
	q.append(p[sent:n])
	return n, nil
}

// PollFlush finishes when the kernel has all the output.
func (c *Conn) PollFlush(cx *core.Context) error {
	if err := c.enter(cx); err != nil {
		return c.describe("write", err)
	}
	if err := c.turn.Finish(cx, Wait); err != nil {
		return err
	}
	if c.writeWaits = false; c.out.Load() == nil {
		return nil
	}
	c.mu.Lock()
	defer c.unlock()
	q := c.out.Load()
	if q == nil || c.is(closing) {
		return c.wrap("write", c.checkOpen())
	}
	switch c.send(q); {
	case q.size == 0:
		return q.err
	case c.source.Expired(core.Writable):
		return c.describe("write", os.ErrDeadlineExceeded)
	}
	return c.waitInLine(cx, q, &q.flushers)
}
