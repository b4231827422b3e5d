package stream

import (
	"errors"
	"fmt"
	"io"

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

// ErrFull is TryWrite's result when WriteAll would wait.
var ErrFull = errors.New("stream: output is full")

var errEnded = fmt.Errorf("stream: write after the end of the stream: %w", io.ErrClosedPipe)

// mayWrite returns what keeps every write out.
func (s *Stream) mayWrite(cx *core.Context) error {
	if err := s.use(cx); err != nil {
		return err
	}
	if err := s.writeErr(); err != nil || !s.ending {
		return err
	}
	return errEnded
}

// room returns nil if a new write may go on, and ErrFull if it has to wait.
func (s *Stream) room(cx *core.Context) error {
	if err := s.finishTurn(cx); err != nil {
		return err
	}
	return s.belowMark(cx)
}

// finishTurn takes the rest of the long write that is under way, if any. Whoever
// is behind it does so too, since its own future may be set aside for now.
func (s *Stream) finishTurn(cx *core.Context) error {
	if err := s.mayWrite(cx); err != nil || s.out == nil || s.out.turn == nil {
		return err
	}
	w := s.out.turn
	for w.written < len(w.p) {
		if err := s.belowMark(cx); err != nil {
			return err
		}
		n, err := s.put(cx, w.p[w.written:], wholeWrite)
		if err != nil {
			return err
		}
		w.written += n
	}
	s.passTurn()
	return nil
}

func (s *Stream) passTurn() {
	s.out.turn = nil
	s.out.waiters.Wake(nil)
	s.dropIdleOutput()
}

// belowMark sends early once a system call is well spent, so a high mark costs
// memory only when the peer is slow.
func (s *Stream) belowMark(cx *core.Context) error {
	if n := s.unsent(); n >= int(s.highWater) || n >= wholeWrite && s.out.sender != backgroundTask {
		if err := s.send(cx); err != core.ErrPending {
			return err
		}
		if s.unsent() >= int(s.highWater) {
			return ErrFull
		}
	}
	return nil
}

// wait turns ErrFull into a wait.
func (s *Stream) wait(cx *core.Context, err error) error {
	if err == ErrFull {
		s.out.waiters.Add(cx.Waker())
		return core.ErrPending
	}
	return err
}

func (s *Stream) pollRoom(cx *core.Context) error {
	if yields(cx) {
		return core.ErrPending
	}
	return s.wait(cx, s.room(cx))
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
	s.tick(cx, n+len(p))
	return n + len(p), nil
}

// PollWrite implements [Conn].
func (s *Stream) PollWrite(cx *core.Context, p []byte) (int, error) {
	if err := s.pollRoom(cx); err != nil {
		return 0, err
	}
	return s.put(cx, p, wholeWrite)
}

// TryWrite takes all of p, or nothing and gives [ErrFull]. It never waits, so one
// task can write to many streams without the slowest holding up the rest.
func (s *Stream) TryWrite(cx *core.Context, p []byte) error {
	err := s.room(cx)
	if o := s.out; err == ErrFull && cx.Exhausted() && o.turn == nil &&
		o.sender == endOfPoll && o.size()/burstFactor < int(s.highWater) {
		err = nil
	}
	if err == nil {
		_, err = s.put(cx, p, len(p))
	}
	return err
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
	err := f.s.wait(cx, f.s.finishTurn(cx))
	if err == nil && f.end {
		err = f.s.CloseWrite()
	}
	if err == nil || err == errEnded {
		err = f.s.pollFlush(cx)
	}
	return core.Void{}, err
}
