package stream

import (
	"encoding/binary"

	"github.com/rouse-rt/rouse/core"
)

// WriteAll returns a future that takes all of p, waiting while the buffered
// output is at the high-water mark. The bytes of two writes never mix.
//
// Up to 64 KB are taken at once, so cancelling such a write leaves nothing
// written. Of a longer one, [WriteAllFuture.Written] says how much was taken, and
// awaiting it again goes on from there.
func (s *Stream) WriteAll(p []byte) WriteAllFuture {
	f := WriteAllFuture{s: s, p: p}
	if len(p) > wholeWrite {
		f.long = &longWrite{p: p}
	}
	return f
}

// WritePrefixed is [Stream.WriteAll] with the length of p before it. Counts leave
// the prefix out.
func (s *Stream) WritePrefixed(prefix Prefix, p []byte) WriteAllFuture {
	f := s.WriteAll(p)
	f.prefix, f.prefixed = prefix, true
	return f
}

// WriteAllFuture is the future of [Stream.WriteAll].
type WriteAllFuture struct {
	s        *Stream
	p        []byte
	long     *longWrite // nil if p is taken at once
	prefix   Prefix
	prefixed bool
}

// A longWrite is taken in parts.
type longWrite struct {
	p       []byte
	written int
}

// Poll implements [core.Future].
func (f WriteAllFuture) Poll(cx *core.Context) (int, error) {
	s, w := f.s, f.long
	if w == nil {
		return f.start(cx, 0)
	}
	var err error
	if w.written < len(w.p) && !f.hasTurn() {
		var n int
		if n, err = f.start(cx, w.written); err == nil {
			w.written += n
			s.output().turn = w
		}
	}
	if f.hasTurn() {
		err = s.wait(cx, s.finishTurn(cx))
	}
	if err == core.ErrPending {
		return 0, err
	}
	f.Cancel()
	return w.written, err
}

// start takes some of p[from:], if there is room.
func (f WriteAllFuture) start(cx *core.Context, from int) (int, error) {
	s := f.s
	if err := s.pollRoom(cx); err != nil {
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

func (f WriteAllFuture) hasTurn() bool {
	return f.long != nil && f.s.out != nil && f.s.out.turn == f.long
}

// Cancel lets other writes go on.
func (f WriteAllFuture) Cancel() {
	if f.hasTurn() {
		f.s.passTurn()
	}
}

// Written returns how many bytes a pending or cancelled write has taken. They
// are sent like any others.
func (f WriteAllFuture) Written() int {
	if f.long == nil {
		return 0
	}
	return f.long.written
}
