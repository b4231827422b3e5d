package stream

import (
	"io"
	"math"
	"net"
	"sync"

	"github.com/rouse-rt/rouse/core"
)

// input is the part of a Stream that it has only while it is reading.
type input struct {
	buffer
	skip    int // bytes to discard as they come; the buffer is empty until then
	scanned int // so many bytes at the head are not delim
	need    int // the size of the frame at the head, if that is known
	delim   byte
}

var inputs = sync.Pool{New: func() any { return new(input) }}

func (s *Stream) input() *input {
	if s.in == nil {
		s.in = inputs.Get().(*input)
	}
	return s.in
}

func (s *Stream) unread() []byte {
	if s.in == nil {
		return nil
	}
	return s.in.bytes()
}

// consume leaves the bytes in place, for they may be lent as a frame.
func (s *Stream) consume(n int) {
	if n > 0 {
		s.in.head += n
		s.in.scanned, s.in.need = 0, 0
	}
}

// expected is how much room to make for the rest of a large frame. Growing by eight
// saves most of the copying when it is there already; otherwise trim takes it back.
func (in *input) expected() int { return min(max(in.need-in.size(), 0), 8*in.size()) }

// trim gives back the memory that the unread bytes do not need. What is left is at
// most twice their size, or that of the smallest read.
func (s *Stream) trim() {
	switch in := s.in; {
	case in == nil:
	case in.size() == 0:
		in.release()
		if in.skip == 0 {
			s.in, in.need = nil, 0
			inputs.Put(in)
		}
	case cap(in.pooled.Bytes()) > 2*max(in.size(), smallestRead):
		in.move(1)
	}
}

// fill adds to the unread bytes, or sets eof.
func (s *Stream) fill(cx *core.Context) error {
	in, want := s.input(), s.readSize.bytes()
	if in.size() == 0 {
		in.release()
	}
	// A large frame moves only when its buffer is full, which keeps the total of copying linear.
	room := len(in.pooled.Room())
	if fits := in.size() < in.need && in.need <= in.size()+room; room == 0 || room < want/2 && in.size() < want && !fits {
		in.move(max(want, in.expected()))
	}
	n, err := s.receive(cx, in.pooled.Room())
	if n == 0 {
		if in.size() == 0 || err != core.ErrPending || cx.Proceed() { // or more may be there, and the task comes right back
			s.trim()
		}
		return err
	}
	in.pooled.Added(n)
	s.readSize.observe(n)
	skipped := min(in.skip, n)
	in.skip -= skipped
	s.consume(skipped)
	return nil
}

// receive reads from the Conn. At the end of the stream it only sets eof.
func (s *Stream) receive(cx *core.Context, p []byte) (int, error) {
	_ = s.endBatch(cx) // a read may break TLS for writing too; the Conn keeps an error
	n, err := s.conn.PollRead(cx, p)
	switch {
	case err == core.ErrPending:
		s.readers.Add(cx.Waker())
		return 0, err
	case err == io.EOF:
		s.eof = true
	case err != nil:
		return 0, err
	case n == 0:
		return 0, io.ErrNoProgress
	}
	s.wakeOtherReaders(cx)
	cx.SpendBytes(n)
	return n, nil
}

// wakeOtherReaders follows a read, after which the Conn may have nothing left to
// wake them for. It spares the caller a poll if that is the only one.
func (s *Stream) wakeOtherReaders(cx *core.Context) {
	var self core.WakerSet
	self.Add(cx.Waker())
	if readers := s.readers.Take(); readers != self {
		readers.Wake(cx)
	}
}

// mayRead starts a read.
func (s *Stream) mayRead(cx *core.Context) error {
	if s.closed {
		return net.ErrClosed
	}
	if !cx.Proceed() {
		return core.ErrPending
	}
	cx.SpendBytes(0)
	return nil
}

// endOfInput is the error for a read that wants more after eof.
func (s *Stream) endOfInput() error {
	if s.trim(); s.in != nil {
		return io.ErrUnexpectedEOF
	}
	return io.EOF
}

// Buffered returns how many bytes can be read without waiting.
func (s *Stream) Buffered() int { return len(s.unread()) }

// Discard drops the next n bytes, of any number. It never waits: those that have
// not arrived are dropped by later reads, which give io.ErrUnexpectedEOF if the
// stream ends first.
func (s *Stream) Discard(n int) {
	if n <= 0 || s.closed {
		return
	}
	in := s.input()
	now := min(n, in.size())
	s.consume(now)
	in.skip += min(n-now, math.MaxInt-in.skip)
	s.trim()
}

// PollRead implements [Conn].
func (s *Stream) PollRead(cx *core.Context, p []byte) (n int, err error) {
	err = s.mayRead(cx)
	for n == 0 && err == nil && len(p) > 0 {
		switch s.trim(); {
		case s.Buffered() > 0:
			n = copy(p, s.unread())
			s.consume(n)
			s.trim()
		case s.eof:
			err = s.endOfInput()
		case s.in == nil && len(p) >= smallestRead:
			n, err = s.receive(cx, p)
		default:
			err = s.fill(cx)
		}
	}
	return n, err
}

// Read returns a future that copies what has arrived into p. Cancelling it loses
// nothing.
func (s *Stream) Read(p []byte) ReadFuture { return ReadFuture{s, p} }

// ReadFuture is the future of [Stream.Read].
type ReadFuture struct {
	s *Stream
	p []byte
}

// Poll implements [core.Future].
func (f ReadFuture) Poll(cx *core.Context) (int, error) { return f.s.PollRead(cx, f.p) }
