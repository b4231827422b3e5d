package stream

import (
	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/lease"
)

// A Conn is a stream of bytes in two directions. A Poll method that gives
// [core.ErrPending] wakes every task that it gave that to. Neither gives both a
// count and an error, nor, unless p is empty, neither.
type Conn interface {
	// PollRead reads what has arrived, and gives io.EOF at the end of the stream.
	PollRead(cx *core.Context, p []byte) (int, error)
	// PollWrite takes as much of p as there is room for.
	PollWrite(cx *core.Context, p []byte) (int, error)
	// CloseWrite ends the stream after what was written, and leaves reading open.
	CloseWrite() error
	// Close releases the connection. It does not wait.
	Close() error
}

// A layer is a Conn that buffers its output to another, and drains it on Close.
type layer interface {
	pollFlush(cx *core.Context) error
	under() Conn
	// close is Close, with the topmost layer's verdict on lingering.
	close(linger bool) error
}

type leaseSlot = lease.Slot

// pollFlush finishes when no layer of c holds output.
func pollFlush(cx *core.Context, c Conn) error {
	if l, ok := c.(layer); ok {
		return l.pollFlush(cx)
	}
	return nil
}

// bottom returns the Conn under all the layers of c.
func bottom(c Conn) Conn {
	for {
		l, ok := c.(layer)
		if !ok {
			return c
		}
		c = l.under()
	}
}

// charge takes n bytes from the task's budget. Frames and writes that stay in a
// buffer spend none, so they are paid for when their bytes cross the Conn.
func charge(cx *core.Context, n int) {
	for n >>= 12; n > 0 && !cx.Exhausted(); n-- {
		cx.Spend()
	}
}

// wakeOthers empties the set, and spares the caller a poll if it is there alone.
func wakeOthers(cx *core.Context, set *core.WakerSet) {
	var self core.WakerSet
	self.Add(cx.Waker())
	if waiters := set.Take(); waiters != self {
		waiters.Wake(cx)
	}
}

// rang polls a timer.
func rang(cx *core.Context, t *core.Timer) bool {
	_, err := t.Poll(cx)
	return err != core.ErrPending
}
