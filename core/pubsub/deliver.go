package pubsub

import (
	"errors"
	"math/bits"
	"os"
	"sync/atomic"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/bufpool"
	"github.com/rouse-rt/rouse/core/internal/output"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/stream"
)

const (
	// Small messages are joined, up to the size of a TLS record.
	joinedSize = 16 << 10
	// From sharedSize bytes on, a socket's queue refers to a message.
	sharedSize = 1 << 10
	// writeCost is in bytes of the budget. It lets a poll reach 128 subscribers.
	writeCost = 4 << 10
)

// deliver writes a subscriber's messages of the batch as one write.
func (w *worker[M]) deliver(cx *core.Context, s *Subscriber[M]) {
	messages := s.batch
	s.batch = 0
	if cx.SpendBytes(writeCost); messages == 0 {
		return // it has left
	}
	c := s.target.Output()
	if c == nil {
		return
	}
	switch err := c.BeginWrite(cx, netio.Refuse); {
	case err == nil:
		w.caughtUp(s)
	case err != netio.ErrFull && err != core.ErrPending && !errors.Is(err, os.ErrDeadlineExceeded):
		return // the subscriber's own task gets this error too
	case !w.admit(cx, s, c, messages) || c.BeginWrite(cx, netio.Exceed) != nil:
		return
	}
	defer c.EndWrite(cx) //nolint:errcheck // as above
	if w.write(cx, s.target, c, messages) == nil {
		w.count(&w.hub.delivered, messages)
	}
}

// count keeps one subscriber's messages of the batch from being counted as missed.
func (w *worker[M]) count(as *atomic.Int64, messages uint64) {
	n := bits.OnesCount64(messages)
	w.owed -= n
	as.Add(int64(n))
}

func (w *worker[M]) write(cx *core.Context, target Target[M], c stream.Conn, messages uint64) error {
	joined := bufpool.Get(joinedSize)
	defer bufpool.Put(joined)
	for ; messages != 0; messages &= messages - 1 {
		p := target.Encoded(w.batch[bits.TrailingZeros64(messages)].post.message)
		cx.SpendBytes(len(p))
		if len(p) <= len(joined.Room()) && (len(p) < sharedSize || shared(c) == nil) {
			joined.Append(p)
			continue
		}
		if err := output.Write(cx, c, joined.Bytes()); err != nil {
			return err
		}
		joined.Reset()
		var err error
		if socket := shared(c); socket != nil && len(p) >= sharedSize {
			err = socket.TryWriteShared(cx, p)
		} else if len(p) < joinedSize {
			joined.Append(p)
		} else {
			err = output.Write(cx, c, p)
		}
		if err != nil {
			return err
		}
	}
	return output.Write(cx, c, joined.Bytes())
}

type sharer interface {
	TryWriteShared(cx *core.Context, p []byte) error
}

// shared returns nil for a wrapper, which has to see the bytes even if it has
// TryWriteShared by embedding.
func shared(c stream.Conn) sharer {
	switch c := c.(type) {
	case *netio.Conn:
		return c
	case *stream.Stream:
		return c
	}
	return nil
}
