package stream

import (
	"io"
	"sync"

	"github.com/rouse-rt/rouse/core"
)

// output is the part of a Stream that it has only while it is writing. It sends
// itself: at the end of the poll that filled it, and then, if the Conn is full,
// as a task.
type output struct {
	buffer
	s       *Stream    // nil once the stream has let go, and may be on another executor
	err     error      // permanent
	turn    *longWrite // whose rest comes before any other write
	trailer int        // bytes at the end that are only close_notify
	waiters core.WakerSet
	sender  sender // while there is one, s has a hold
}

// A sender is what will send an output unasked.
type sender uint8

const (
	nobody sender = iota
	endOfPoll
	backgroundTask
)

var outputs = sync.Pool{New: func() any { return new(output) }}

func (s *Stream) output() *output {
	if s.out == nil {
		s.out = outputs.Get().(*output)
		s.out.s = s
	}
	return s.out
}

func (s *Stream) unsent() int {
	if s.out == nil {
		return 0
	}
	return s.out.size()
}

func (s *Stream) writeErr() error {
	if s.out == nil {
		return nil
	}
	return s.out.err
}

// holdsOutput reports whether any layer of c has bytes of the user's to send.
func holdsOutput(c Conn) bool {
	for s := range layers(c) {
		if s.out != nil && s.out.size() > s.out.trailer {
			return true
		}
	}
	return false
}

// sendSoon sees to it that the output leaves. Outside a poll cx is nil.
func (s *Stream) sendSoon(cx *core.Context) {
	o := s.out
	if s.unsent() == 0 || o.sender != nobody {
		return
	}
	s.hold()
	if cx != nil {
		o.sender = endOfPoll
		cx.Defer(o)
	} else {
		o.sender = backgroundTask
		core.Spawn(s.ex, o)
	}
}

// RunDeferred implements [core.Deferred].
func (o *output) RunDeferred(cx *core.Context) {
	if o.pending(cx) {
		o.sender = backgroundTask
		core.Spawn(cx, o)
		return
	}
	o.Cancel()
}

// Poll is the background task.
func (o *output) Poll(cx *core.Context) (core.Void, error) {
	if o.pending(cx) {
		o.waiters.Add(cx.Waker())
		return core.Void{}, core.ErrPending
	}
	o.Cancel()
	return core.Void{}, nil
}

// pending sends what it can, and reports whether more is left.
func (o *output) pending(cx *core.Context) bool {
	if o.s != nil {
		o.s.heedClose()
	}
	return o.s != nil && o.s.send(cx) == core.ErrPending
}

// Cancel ends the sender's use of o.
func (o *output) Cancel() {
	if o.s != nil {
		o.s.release()
	}
	o.sender = nobody
	o.recycle()
}

func (o *output) recycle() {
	if o.s == nil && o.sender == nobody {
		outputs.Put(o)
	}
}

// send gives the Conn all that is buffered, and then the end of stream if that
// is due. The stream has an output.
func (s *Stream) send(cx *core.Context) error {
	o := s.out
	if o.size() == 0 {
		return o.err
	}
	for o.size() > 0 {
		n, err := s.transmit(cx, o.bytes())
		if err != nil {
			return err
		}
		o.head += n
		o.waiters.Wake(cx)
	}
	o.release()
	if s.ending {
		if err := s.conn.CloseWrite(); err != nil {
			return s.fail(err)
		}
	}
	s.dropIdleOutput()
	return nil
}

// transmit writes to the Conn.
func (s *Stream) transmit(cx *core.Context, p []byte) (int, error) {
	n, err := s.conn.PollWrite(cx, p)
	switch {
	case err == core.ErrPending:
		return 0, err
	case err != nil:
		return 0, s.fail(err)
	case n == 0:
		return 0, s.fail(io.ErrShortWrite)
	}
	return n, nil
}

// fail drops the output, and tells everybody who waits.
func (s *Stream) fail(err error) error {
	o := s.output()
	o.err = err
	o.release()
	o.waiters.Wake(nil)
	s.readers.Wake(nil)
	return err
}

func (s *Stream) dropIdleOutput() {
	if o := s.out; o.size() == 0 && o.turn == nil && o.err == nil {
		o.release()
		if o.sender != nobody {
			s.release()
		}
		s.out, o.s, o.trailer = nil, nil, 0
		o.recycle()
	}
}

func (s *Stream) pollFlush(cx *core.Context) error {
	if s.out != nil {
		if err := s.send(cx); err != nil {
			if err == core.ErrPending {
				s.out.waiters.Add(cx.Waker())
			}
			return err
		}
	}
	return pollFlush(cx, s.conn)
}
