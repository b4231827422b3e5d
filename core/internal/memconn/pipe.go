package memconn

import (
	"bytes"
	"cmp"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
)

// window is how many bytes a pipe holds as a kernel would. Any more stand for a
// send queue.
const window = 64 << 10

// A pipe is one direction of a pair. Its methods need mu, but for setDeadline.
type pipe struct {
	mu             *sync.Mutex
	data           bytes.Buffer
	reader, writer side // the reader's error comes after the data
	highWater      int
	read           uint32         // bytes; it wraps
	writes         int            // begun and not ended
	writerOn       *core.Executor // of the last write; a loss is reported to it

	readers core.WakerSet
	// Writers are kept by what they wait for, so that one who is woken can go on.
	flushers, windowWaiters, queueWaiters core.WakerSet
	offering                              bool // a roomOffer is running
}

// A side is the reading or the writing end of a pipe.
type side struct {
	err      error
	deadline time.Time
	alarm    *time.Timer

	throttle   Throttle
	askedPause bool // since the last Take
	paused     bool
	resumed    core.WakerSet
}

func (s *side) expired() bool { return !s.deadline.IsZero() && time.Until(s.deadline) <= 0 }

func wait(cx *core.Context, waiters *core.WakerSet) error {
	waiters.Add(cx.Waker())
	return core.ErrPending
}

func (p *pipe) capacity() int { return window + cmp.Or(p.highWater, netio.DefaultHighWater) }

// admit finishes when a write may go on, with less than limit held.
func (p *pipe) admit(cx *core.Context, limit int, waiters *core.WakerSet, ifFull netio.IfFull) error {
	switch {
	case p.writes > 0 && (p.reader.err == nil || p.reader.err == io.EOF):
		return nil
	case p.writer.err != nil || ifFull == netio.Exceed:
		return p.writer.err
	case p.writer.expired():
		return os.ErrDeadlineExceeded
	case p.data.Len() >= limit && ifFull == netio.Refuse:
		return netio.ErrFull
	case p.data.Len() >= limit:
		return wait(cx, waiters)
	case ifFull == netio.Wait && p.isPaused(&p.writer):
		return wait(cx, &p.writer.resumed)
	}
	return nil
}

// shut sets the errors of both sides, except of one that is closed or reset. It
// gives net.ErrClosed if the writer had closed.
func (p *pipe) shut(readErr, writeErr error) error {
	p.wakeAll()
	if p.reader.err == nil || readErr == net.ErrClosed || p.reader.err == io.EOF && p.data.Len() > window {
		p.reader.err = readErr
	}
	if p.reader.err != io.EOF {
		p.data = bytes.Buffer{}
	}
	if p.writer.err == net.ErrClosed {
		return net.ErrClosed
	}
	p.writer.err = writeErr
	return nil
}

// reset drops the data, and fails each side that is not closed with err.
func (p *pipe) reset(err error) {
	p.wakeAll()
	p.data = bytes.Buffer{}
	for _, s := range []*side{&p.reader, &p.writer} {
		if s.err != net.ErrClosed {
			s.err = err
		}
	}
}

func (p *pipe) wakeAll() {
	for _, waiters := range []*core.WakerSet{
		&p.readers, &p.reader.resumed, &p.flushers, &p.windowWaiters, &p.queueWaiters, &p.writer.resumed,
	} {
		waiters.Wake(nil)
	}
}

func (p *pipe) setDeadline(s *side, t time.Time) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.err == net.ErrClosed {
		return s.err
	}
	if s.alarm != nil {
		s.alarm.Stop()
	}
	if s.deadline = t; !t.IsZero() {
		s.alarm = p.after(time.Until(t), p.wakeAll)
	}
	return nil
}

// after calls f under mu, once d has passed.
func (p *pipe) after(d time.Duration, f func()) *time.Timer {
	return time.AfterFunc(d, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		f()
	})
}
