package stream

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/rouse-rt/rouse/core"
)

// ErrTooLong is matched by the error for a frame over the read limit, or too
// long for its prefix.
var ErrTooLong = errors.New("stream: frame too long")

// errShort means that the unread bytes hold no whole frame.
var errShort = errors.New("stream: short frame")

// A FrameFuture reads one frame from a [Stream]. The frame is the caller's to
// keep; [FrameFuture.Borrow] saves that copy.
//
// It gives io.EOF if the stream ends before the frame, io.ErrUnexpectedEOF if it
// ends inside, and [ErrTooLong] as soon as the frame is known to be over the read
// limit. A read that fails or is cancelled leaves its bytes in the buffer.
type FrameFuture struct {
	s      *Stream
	split  bufio.SplitFunc
	arg    int32 // a size, a delimiter or a Prefix
	kind   frameKind
	borrow bool
}

type frameKind uint8

const (
	available frameKind = iota
	peeked
	exact
	line
	delimited
	prefixed
	custom
)

// ReadAvailable returns a future for all that has arrived, at least a byte. The
// read limit does not apply.
func (s *Stream) ReadAvailable() FrameFuture { return FrameFuture{s: s, kind: available} }

// Peek returns a future for the next n bytes, which stay unread.
func (s *Stream) Peek(n int) FrameFuture { return s.sized(peeked, n) }

// ReadExactly returns a future for the next n bytes.
func (s *Stream) ReadExactly(n int) FrameFuture { return s.sized(exact, n) }

func (s *Stream) sized(kind frameKind, n int) FrameFuture {
	return FrameFuture{s: s, kind: kind, arg: int32(min(max(n, -1), maxReadLimit+1))}
}

// ReadLine returns a future for the next line, without its LF or CRLF.
func (s *Stream) ReadLine() FrameFuture { return FrameFuture{s: s, kind: line, arg: '\n'} }

// ReadUntil returns a future for the bytes before the next delim, which is
// dropped.
func (s *Stream) ReadUntil(delim byte) FrameFuture {
	return FrameFuture{s: s, kind: delimited, arg: int32(delim)}
}

// ReadPrefixed returns a future for the bytes that the next length prefix counts.
// Memory is taken as they arrive, never on the word of the prefix.
func (s *Stream) ReadPrefixed(p Prefix) FrameFuture {
	return FrameFuture{s: s, kind: prefixed, arg: int32(p)}
}

// ReadSplit returns a future for split's next token, as a bufio.Scanner would
// find it. Split sees no more than the read limit at once. It is given the
// unread bytes again whenever more arrive, so for large tokens it should
// remember how far it has looked.
func (s *Stream) ReadSplit(split bufio.SplitFunc) FrameFuture {
	return FrameFuture{s: s, kind: custom, split: split}
}

// Poll implements [core.Future].
func (f FrameFuture) Poll(cx *core.Context) ([]byte, error) {
	frame, err := f.read(cx)
	if !f.borrow {
		frame = bytes.Clone(frame)
	}
	return frame, err
}

// Borrow returns f with a frame that stays in the stream's buffer. It is valid
// until the stream's next read, Discard or Close, across other waits. After that
// it may show another connection's bytes.
func (f FrameFuture) Borrow() FrameFuture {
	f.borrow = true
	return f
}

func (f FrameFuture) read(cx *core.Context) ([]byte, error) {
	s := f.s
	if err := s.mayRead(cx); err != nil {
		return nil, err
	}
	for {
		if frame, err := f.cut(); err != errShort {
			return slices.Clip(frame), err
		}
		if s.eof {
			return nil, s.endOfInput()
		}
		if err := s.fill(cx); err != nil {
			return nil, err
		}
	}
}

func (f FrameFuture) cut() ([]byte, error) {
	s := f.s
	switch f.kind {
	case available:
		return s.cutAt(0, max(s.Buffered(), 1))
	case peeked, exact:
		return s.cutSized(int(f.arg), f.kind == peeked)
	case line, delimited:
		return s.cutDelimited(byte(f.arg), f.kind == line)
	case prefixed:
		return s.cutPrefixed(Prefix(f.arg))
	default:
		return s.cutSplit(f.split)
	}
}

func (s *Stream) tooLong() error {
	return fmt.Errorf("%w: the read limit is %d bytes", ErrTooLong, s.limit)
}

// cutAt consumes the unread bytes up to end, and returns those from start on.
func (s *Stream) cutAt(start, end int) ([]byte, error) {
	data := s.unread()
	if len(data) < end {
		if len(data) > 0 {
			s.in.need = end
		}
		return nil, errShort
	}
	s.consume(end)
	return data[start:end], nil
}

func (s *Stream) cutSized(n int, peek bool) ([]byte, error) {
	switch {
	case n < 0:
		return nil, errors.New("stream: negative frame size")
	case n > int(s.limit):
		return nil, s.tooLong()
	case peek && n <= s.Buffered():
		return s.unread()[:n], nil
	}
	return s.cutAt(0, n)
}

func (s *Stream) cutDelimited(delim byte, dropCR bool) ([]byte, error) {
	in := s.in
	if in == nil {
		return nil, errShort
	}
	if in.delim != delim {
		in.delim, in.scanned = delim, 0
	}
	frame := in.bytes()
	i := bytes.IndexByte(frame[in.scanned:], delim)
	if i >= 0 {
		frame = frame[:in.scanned+i]
	}
	in.scanned = len(frame)
	if n := len(frame) - 1; dropCR && n >= 0 && frame[n] == '\r' {
		frame = frame[:n]
	}
	switch {
	case len(frame) > int(s.limit):
		return nil, s.tooLong()
	case i < 0:
		return nil, errShort
	}
	s.consume(in.scanned + 1)
	return frame, nil
}

func (s *Stream) cutPrefixed(p Prefix) ([]byte, error) {
	size, header, err := p.decode(s.unread())
	if err != nil {
		return nil, err
	}
	if size > uint64(s.limit) {
		return nil, s.tooLong()
	}
	return s.cutAt(header, header+int(size))
}

func (s *Stream) cutSplit(split bufio.SplitFunc) ([]byte, error) {
	if s.finalToken {
		return nil, io.EOF
	}
	for s.Buffered() > 0 || s.eof {
		data := s.unread()
		overLimit := len(data) > int(s.limit)
		if overLimit {
			data = data[:s.limit:s.limit]
		}
		advance, token, err := split(data, s.eof && !overLimit)
		switch {
		case err != nil && err != bufio.ErrFinalToken:
			return nil, core.Final(err)
		case advance < 0:
			return nil, bufio.ErrNegativeAdvance
		case advance > len(data):
			return nil, bufio.ErrAdvanceTooFar
		}
		s.consume(advance)
		s.finalToken = err != nil
		switch {
		case token != nil:
			return token, nil
		case s.finalToken:
			return nil, io.EOF
		case advance == 0 && overLimit:
			return nil, s.tooLong()
		case advance == 0:
			return nil, errShort
		}
	}
	return nil, errShort
}
