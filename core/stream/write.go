package stream

import (
	"cmp"
	"encoding/binary"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/bufpool"
	"github.com/rouse-rt/rouse/core/internal/output"
	"github.com/rouse-rt/rouse/core/netio"
)

// DefaultHighWater is how much unsent output makes a write wait, until
// SetHighWater changes it.
const DefaultHighWater = netio.DefaultHighWater

// ErrFull is TryWrite's result when WriteAll would wait.
var ErrFull = netio.ErrFull

// finishWrites passes on what has to come before the next write.
func (s *Stream) finishWrites(cx *core.Context, ifFull netio.IfFull) error {
	if err := s.endBatch(cx); err != nil {
		return err
	}
	return s.turn.Finish(cx, ifFull)
}

// BeginWrite implements [Conn].
func (s *Stream) BeginWrite(cx *core.Context, ifFull netio.IfFull) error {
	if err := s.finishWrites(cx, ifFull); err != nil {
		return err
	}
	return s.conn.BeginWrite(cx, ifFull)
}

// PollWrite implements [Conn].
func (s *Stream) PollWrite(cx *core.Context, p []byte) (int, error) {
	if err := s.finishWrites(cx, netio.Wait); err != nil {
		return 0, err
	}
	return output.PutSome(cx, s.conn, p)
}

// PollFlush implements [Conn].
func (s *Stream) PollFlush(cx *core.Context) error {
	if err := s.finishWrites(cx, netio.Wait); err != nil {
		return err
	}
	return s.conn.PollFlush(cx)
}

// SetHighWater implements [Conn].
func (s *Stream) SetHighWater(n int) {
	s.batchSize = uint16(min(max(n, 0)/batchesPerMark, largestBatch))
	s.conn.SetHighWater(n)
}

// CloseWrite implements [Conn]. It is [Stream.Shutdown] without the wait.
func (s *Stream) CloseWrite() error { return cmp.Or(s.endBatchNow(), s.conn.CloseWrite()) }

// WriteAll returns a future that takes all of p, waiting while the unsent output
// is at the high-water mark. The bytes of two writes never mix.
//
// Up to 64 KB are taken whole or not at all. Of a larger write that is cancelled,
// [WriteAllFuture.Written] says how much was taken, and awaiting it again goes on.
func (s *Stream) WriteAll(p []byte) WriteAllFuture {
	if len(p) > output.Whole {
		return WriteAllFuture{s: s, large: output.NewLarge(s.conn, &s.turn, nil, p)}
	}
	return WriteAllFuture{s: s, p: p}
}

// WritePrefixed is [Stream.WriteAll] with the length of p before it. Counts leave
// the prefix out.
func (s *Stream) WritePrefixed(prefix Prefix, p []byte) WriteAllFuture {
	if len(p) > output.Whole {
		if header, err := prefix.encode(nil, len(p)); err == nil { // otherwise Poll reports it
			return WriteAllFuture{s: s, large: output.NewLarge(s.conn, &s.turn, header, p)}
		}
	}
	return WriteAllFuture{s: s, p: p, prefix: prefix, prefixed: true}
}

// WriteAllFuture is the future of [Stream.WriteAll].
type WriteAllFuture struct {
	s        *Stream
	p        []byte
	large    *output.Large
	prefix   Prefix
	prefixed bool
}

// Poll implements [core.Future].
func (f WriteAllFuture) Poll(cx *core.Context) (n int, err error) {
	if f.large != nil {
		if err := f.s.endBatch(cx); err != nil {
			return f.Written(), err
		}
		return f.large.Poll(cx)
	}
	if !cx.Proceed() {
		return 0, core.ErrPending
	}
	var header []byte
	if f.prefixed {
		scratch := bufpool.Get(binary.MaxVarintLen64)
		defer bufpool.Put(scratch)
		if header, err = f.prefix.encode(scratch.Bytes(), len(f.p)); err != nil {
			return 0, err
		}
	}
	if err := f.s.put(cx, netio.Wait, header, f.p); err != nil {
		return 0, err
	}
	cx.SpendBytes(len(f.p))
	return len(f.p), nil
}

// Cancel lets other writes go on.
func (f WriteAllFuture) Cancel() { f.large.Cancel() }

// Written returns how many bytes a pending or cancelled write has taken. They
// are sent like any others.
func (f WriteAllFuture) Written() int { return f.large.Written() }

// TryWrite takes all of p, or nothing and gives [ErrFull]. It never waits, so one
// task can write to many streams without the slowest holding up the rest.
func (s *Stream) TryWrite(cx *core.Context, p []byte) error {
	if err := s.put(cx, netio.Refuse, nil, p); err != core.ErrPending {
		return err
	}
	return ErrFull
}

// Flush returns a future for [Stream.PollFlush]. Cancelling it loses nothing.
func (s *Stream) Flush() FlushFuture { return FlushFuture{s: s} }

// Shutdown returns a future that ends the stream for the peer, and flushes.
// Reading stays open. Once it has been polled, cancelling it does not stop that,
// unless it was still behind a large write.
func (s *Stream) Shutdown() FlushFuture { return FlushFuture{s: s, end: true} }

// FlushFuture is the future of [Stream.Flush] and [Stream.Shutdown].
type FlushFuture struct {
	s   *Stream
	end bool
}

// Poll implements [core.Future].
func (f FlushFuture) Poll(cx *core.Context) (core.Void, error) {
	if err := f.s.finishWrites(cx, netio.Wait); err != nil {
		return core.Void{}, err
	}
	if f.end {
		return core.Void{}, shutdown(cx, f.s.conn)
	}
	return core.Void{}, f.s.conn.PollFlush(cx)
}

// shutdown may be polled again. Its first flush turns another executor away
// before CloseWrite, which has no context, can touch anything.
func shutdown(cx *core.Context, c Conn) error {
	flushed := c.PollFlush(cx)
	if flushed != nil && flushed != core.ErrPending {
		return flushed
	}
	if err := c.CloseWrite(); err != nil {
		return err
	}
	return c.PollFlush(cx)
}
