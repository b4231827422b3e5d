package netio

import (
	"log/slog"
	"sync"
	"syscall"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/output"
)

// This file moves the send queue to the kernel. Its methods need Conn.mu.

const (
	maxSlices = 1024    // IOV_MAX on every supported system
	maxSend   = 4 << 20 // in one go, so that a fast peer cannot hold the executor
)

var windowPool = sync.Pool{New: func() any { return new(window) }}

// queue returns the send queue, which it makes if there is none.
func (c *Conn) queue(ex *core.Executor) *sendQueue {
	q := c.out.Load()
	if q == nil {
		q = sendQueues.Get().(*sendQueue)
		q.grown = bookkeeping
		c.out.Store(q)
	}
	if q.ex != ex {
		q.count(0)
		q.ex = ex
	}
	return q
}

// unlock starts a sender for a queue that needs one, or frees one that is idle.
func (c *Conn) unlock() {
	q := c.out.Load()
	if q != nil && !q.writing && !q.held { // most output is gone by then, and costs no count
		q.count(q.size)
	}
	switch {
	case q == nil || q.sender != nil || q.writing || q.held || q.err != nil:
	case q.size > 0 || q.lingers:
		q.sender = &sender{c: c}
		defer core.Spawn(q.ex, q.sender) // unlocked: a closed executor cancels it at once
	case !q.kept:
		c.out.Store(nil)
		if cap(q.chunks) <= maxSlices {
			*q = sendQueue{chunks: q.chunks}
			sendQueues.Put(q)
		}
	}
	c.mu.Unlock()
}

// send gives the kernel what it takes, and after the last byte the end of the
// stream, if that is due. No deadline applies: the bytes have been accepted.
func (c *Conn) send(q *sendQueue) {
	q.held = false
	if q.size == 0 {
		return
	}
	before := q.size
	err := c.call(func(fd int) error {
		for q.size > 0 && before-q.size < maxSend {
			if n, err := c.writeChunks(fd, q.chunks); err == nil {
				q.consume(n)
				c.sent.Add(uint32(n))
			} else if err != syscall.EINTR {
				return err
			}
		}
		return nil
	})
	if q.blocked = err == syscall.EAGAIN; err != nil && !q.blocked {
		c.fail(q, err)
	} else if q.size < before {
		q.wakeSender()
		_ = c.endStream() // if the peer is gone, a read says so
	}
}

func (c *Conn) writeChunks(fd int, chunks []chunk) (int, error) {
	if first := chunks[0].data; len(chunks) == 1 || len(first) >= maxSend {
		return c.writeFD(fd, first[:min(len(first), maxSend)])
	}
	w := windowPool.Get().(*window)
	defer windowPool.Put(w)
	slices, room := w.slices[:0], maxSend
	for i := 0; i < min(len(chunks), maxSlices) && room > 0; i++ {
		p := chunks[i].data
		p = p[:min(len(p), room)]
		slices, room = append(slices, p), room-len(p)
	}
	return c.writevFD(fd, w, slices)
}

// fail drops the queue after an error in sending, which every later write gives.
func (c *Conn) fail(q *sendQueue, err error) {
	if q.err != nil {
		return
	}
	q.err, q.lost = c.describe("write", err), q.size > 0
	level := slog.LevelWarn
	if hungUp(q.err) {
		level = slog.LevelDebug // that is how many peers leave
	}
	output.ReportLoss(q.ex, level, c.RemoteAddr(), q.size, err)
	q.consume(q.size)
	q.wakeAll()
	c.set(sendFailed)
	c.source.Interrupt() // for readers
}

// waitInLine leaves the task for the sender to wake. The sender is woken too,
// since it watches the deadline for everybody.
func (c *Conn) waitInLine(cx *core.Context, q *sendQueue, line *core.WakerSet) error {
	c.writeWaits = true
	line.Add(cx.Waker())
	q.wakeSender()
	return core.ErrPending
}

// endOfPoll is a Conn as deferred work.
type endOfPoll Conn

func (e *endOfPoll) RunDeferred(*core.Context) { _ = (*Conn)(e).sendHeld() } // the next write gives it

// sendHeld takes the lock itself.
func (c *Conn) sendHeld() error {
	c.mu.Lock()
	defer c.unlock()
	q := c.out.Load()
	if q == nil {
		return nil
	}
	if q.held {
		c.send(q)
	}
	return q.err
}

// endOwnWrite makes a write that had to use the queue end as if it had not.
func (c *Conn) endOwnWrite() error {
	c.clear(replied)
	return c.sendHeld()
}
