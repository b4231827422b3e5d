package stream

import (
	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/bufpool"
	"github.com/rouse-rt/rouse/core/internal/output"
	"github.com/rouse-rt/rouse/core/netio"
)

// The small writes of one poll go down as one, or TLS would seal each reply of a
// pipeline by itself. A batch stands between a BeginWrite and an EndWrite on the
// Conn. So it has room whenever it ends, and closing the socket waits for it.
const (
	largestBatch   = 4 << 10
	batchesPerMark = DefaultHighWater / largestBatch // a batch may overshoot the high-water mark
)

// put takes all of header and p, or nothing.
func (s *Stream) put(cx *core.Context, ifFull netio.IfFull, header, p []byte) error {
	size := len(header) + len(p)
	if s.batchOn.Load() != cx.Executor() || len(s.batch.Bytes())+size > int(s.batchSize) {
		if err := s.finishWrites(cx, ifFull); err != nil {
			return err
		}
		if err := s.conn.BeginWrite(cx, ifFull); err != nil {
			return err
		}
		if size > int(s.batchSize)/2 || !cx.HoldBack(largestBatch) {
			return output.WriteAndEnd(cx, s.conn, header, p)
		}
		s.batch = bufpool.Get(largestBatch)
		s.batchOn.Store(cx.Executor())
		cx.Defer((*endOfPoll)(s))
	}
	s.batch.Append(header)
	s.batch.Append(p)
	return nil
}

// endBatch passes the batch on, if there is one.
func (s *Stream) endBatch(cx *core.Context) error {
	if s.batchOn.Load() != cx.Executor() {
		return nil
	}
	batch := s.batch
	defer bufpool.Put(batch)
	s.batch = nil
	s.batchOn.Store(nil)
	defer s.EndWrite(cx) //nolint:errcheck // the Conn keeps the error, and reports that loss
	err := output.Write(cx, s.conn, batch.Bytes())
	if err != nil {
		reportLostBatch(cx, s.conn, len(batch.Bytes()), err)
	}
	return err
}

// endBatchNow is endBatch for a method that has no context.
func (s *Stream) endBatchNow() error {
	if ex := s.batchOn.Load(); ex != nil {
		return s.endBatch(ex.NoWaitContext())
	}
	return nil
}

// endOfPoll is a Stream as deferred work.
type endOfPoll Stream

func (e *endOfPoll) RunDeferred(cx *core.Context) { _ = (*Stream)(e).endBatch(cx) } // it logs a failure
