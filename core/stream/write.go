package stream

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/rouse-rt/rouse/core"
)

const (
	// A write of up to wholeWrite bytes is taken at once or not at all.
	wholeWrite = 64 << 10
	// From directWrite bytes on, a copy costs more than a shared system call saves.
	directWrite = 16 << 10
	// burstFactor times the high-water mark is TryWrite's limit while the poll
	// budget keeps it from asking whether the Conn has room.
	burstFactor = 16
)

// ErrFull is TryWrite's result when Write would wait.
var ErrFull = errors.New("stream: output is full")

var errEnded = fmt.Errorf("stream: write after the end of the stream: %w", io.ErrClosedPipe)

// mayWrite returns what keeps every write out.
func (s *Stream) mayWrite(cx *core.Context) error {
	if ex := cx.Executor(); s.ex != ex {
		if s.unsent() > 0 && s.out.sender != nobody {
			return core.ErrWrongExecutor
		}
		s.ex = ex
	}
	switch {
	case s.closed:
		return net.ErrClosed
	case s.out != nil && s.out.err != nil:
		return s.out.err
	case s.ending:
		return errEnded
	}
	return nil
}

// room returns nil if a write may go on, and ErrFull if it has to wait. Turn is
// nil unless it is a long one.
func (s *Stream) room(cx *core.Context, turn *progress) error {
	if err := s.mayWrite(cx); err != nil || s.out == nil {
		return err
	}
	if s.out.turn != nil && s.out.turn != turn {
		return ErrFull
	}
	if s.unsent() >= int(s.highWater) {
		if err := s.send(cx); err != core.ErrPending {
			return err
		}
		if s.unsent() >= int(s.highWater) {
			return ErrFull
		}
	}
	return nil
}

func (s *Stream) pollRoom(cx *core.Context, turn *progress) error {
	err := s.room(cx, turn)
	if err == ErrFull {
		s.out.waiters.Add(cx.Waker())
		return core.ErrPending
	}
	return err
}

// put takes what the Conn accepts of p, and buffers no more than most of the rest.
func (s *Stream) put(cx *core.Context, p []byte, most int) (n int, err error) {
	s.wroteLast = true
	if len(p) >= directWrite && s.unsent() == 0 {
		if n, err = s.transmit(cx, p); err != nil && err != core.ErrPending {
			return 0, err
		}
	}
	if p = p[n:]; len(p) > 0 {
		p = p[:min(len(p), most)]
		s.output().append(p)
		s.sendSoon(cx)
	}
	return n + len(p), nil
}

// PollWrite implements [Conn].
func (s *Stream) PollWrite(cx *core.Context, p []byte) (int, error) {
	if err := s.pollRoom(cx, nil); err != nil {
		return 0, err
	}
	return s.put(cx, p, wholeWrite)
}

// TryWrite takes all of p, or nothing and gives [ErrFull]. It never waits, so one
// task can write to many streams without the slowest holding up the rest.
func (s *Stream) TryWrite(cx *core.Context, p []byte) error {
	err := s.room(cx, nil)
	if o := s.out; err == ErrFull && cx.Exhausted() && o.turn == nil &&
		o.sender == endOfPoll && o.size()/burstFactor < int(s.highWater) {
		err = nil
	}
	if err == nil {
		_, err = s.put(cx, p, len(p))
	}
	return err
}

// Write returns a future that takes all of p, waiting while the buffered output
// is at the high-water mark. The bytes of two writes never mix.
//
// Up to 64 KB are taken at once, so cancelling such a write leaves nothing
// written. Of a longer one, [WriteFuture.Written] says how much was taken, and
// awaiting it again goes on from there.
func (s *Stream) Write(p []byte) WriteFuture {
	f := WriteFuture{s: s, p: p}
	if len(p) > wholeWrite {
		f.long = new(progress)
	}
	return f
}

// WritePrefixed is [Stream.Write] with the length of p before it. Counts leave
// the prefix out.
func (s *Stream) WritePrefixed(prefix Prefix, p []byte) WriteFuture {
	f := s.Write(p)
	f.prefix, f.prefixed = prefix, true
	return f
}

// WriteFuture is the future of [Stream.Write].
type WriteFuture struct {
	s        *Stream
	p        []byte
	long     *progress // nil if p is taken at once
	prefix   Prefix
	prefixed bool
}

// progress is the state of a long write, and its name in output.turn.
type progress struct{ written int }

// Poll implements [core.Future].
func (f WriteFuture) Poll(cx *core.Context) (int, error) {
	if f.long == nil {
		return f.step(cx, 0)
	}
	for f.long.written < len(f.p) {
		n, err := f.step(cx, f.long.written)
		if err == core.ErrPending {
			if f.long.written > 0 && f.s.out.turn == nil {
				f.s.out.turn = f.long
			}
			return 0, err
		} else if err != nil {
			f.Cancel()
			return f.long.written, err
		}
		f.long.written += n
	}
	f.Cancel()
	return len(f.p), nil
}

// step takes some of p[from:], if there is room.
func (f WriteFuture) step(cx *core.Context, from int) (int, error) {
	s := f.s
	if err := s.pollRoom(cx, f.long); err != nil {
		return 0, err
	}
	if f.prefixed && from == 0 {
		header, err := f.prefix.encode(make([]byte, 0, binary.MaxVarintLen64), len(f.p))
		if err != nil {
			return 0, err
		}
		s.output().append(header)
		s.sendSoon(cx)
	}
	return s.put(cx, f.p[from:], wholeWrite)
}

// Cancel lets other writes go on.
func (f WriteFuture) Cancel() {
	if o := f.s.out; f.long != nil && o != nil && o.turn == f.long {
		o.turn = nil
		o.waiters.Wake(nil)
		f.s.dropIdleOutput()
	}
}

// Written returns how many bytes a pending or cancelled write has taken. They
// are sent like any others.
func (f WriteFuture) Written() int {
	if f.long == nil {
		return 0
	}
	return f.long.written
}

// Flush returns a future that finishes when the buffered output has left every
// layer. Cancelling it loses nothing.
func (s *Stream) Flush() FlushFuture { return FlushFuture{s: s} }

// Shutdown returns a future that flushes, and then ends the stream for the peer.
// Reading stays open. Once it has been polled, cancelling it does not stop that.
func (s *Stream) Shutdown() FlushFuture { return FlushFuture{s: s, end: true} }

// FlushFuture is the future of [Stream.Flush] and [Stream.Shutdown].
type FlushFuture struct {
	s   *Stream
	end bool
}

// Poll implements [core.Future].
func (f FlushFuture) Poll(cx *core.Context) (core.Void, error) {
	err := f.s.mayWrite(cx)
	if err == nil && f.end {
		err = f.s.CloseWrite()
	}
	if err == nil || err == errEnded {
		err = f.s.pollFlush(cx)
	}
	return core.Void{}, err
}
