package stream

import (
	"iter"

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

type leaseSlot = lease.Slot //nolint:unused // package lease finds it by its method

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

// layers yields the buffered layers of c, from the top.
func layers(c Conn) iter.Seq[*Stream] {
	return func(yield func(*Stream) bool) {
		for l, ok := c.(layer); ok; l, ok = l.under().(layer) {
			if s, ok := l.(*Stream); ok && !yield(s) {
				return
			}
		}
	}
}

// enter makes cx's executor the one on which c's layers send and close.
func enter(cx *core.Context, c Conn) error {
	for s := range layers(c) {
		if s.ex != cx.Executor() && s.unsent() > 0 && s.out.sender != nobody {
			return core.ErrWrongExecutor
		}
	}
	for s := range layers(c) {
		s.ex = cx.Executor()
	}
	return nil
}

// discard drops what has arrived on c. It reports whether there was any, and
// whether the input has ended or failed.
func discard(cx *core.Context, c Conn) (heard, ended bool) {
	var scratch buffer
	scratch.reserve(largestRead)
	defer scratch.release()
	for {
		n, err := c.PollRead(cx, scratch.room())
		if n == 0 {
			return heard || cx.Exhausted(), err != core.ErrPending
		}
		charge(cx, n)
		heard = true
	}
}

// rang polls a timer.
func rang(cx *core.Context, t *core.Timer) bool {
	_, err := t.Poll(cx)
	return err != core.ErrPending
}
