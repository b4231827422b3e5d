package stream

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
)

// pairWindow is how many bytes one direction of a pair holds as a kernel would.
// Any more stand for a send queue.
const pairWindow = 64 << 10

// Pair returns the two ends of a connection in memory, which holds 64 KB each
// way. It needs no poller, so it works inside testing/synctest. The ends are safe
// from any goroutine, and may be on different executors.
func Pair() (a, b Conn) {
	var there, back duct
	return &pairEnd{in: &back, out: &there}, &pairEnd{in: &there, out: &back}
}

type pairEnd struct{ in, out *duct }

// A duct is one direction of a pair.
type duct struct {
	mu             sync.Mutex
	data           bytes.Buffer
	reader, writer side // the reader's error comes after the data
	highWater      int
	read           uint32 // bytes; it wraps
	writes         int    // begun and not ended
}

type side struct {
	err      error
	waiters  core.WakerSet
	deadline time.Time
	alarm    *time.Timer
}

func (s *side) expired() bool { return !s.deadline.IsZero() && time.Until(s.deadline) <= 0 }

func (s *side) wait(cx *core.Context) error {
	s.waiters.Add(cx.Waker())
	return core.ErrPending
}

func (e *pairEnd) PollRead(cx *core.Context, p []byte) (int, error) {
	d := e.in
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case d.reader.expired():
		return 0, os.ErrDeadlineExceeded
	case !cx.Proceed():
		return 0, core.ErrPending
	case d.data.Len() > 0:
		cx.SpendBytes(min(len(p), d.data.Len()))
		d.writer.waiters.Wake(cx)
		d.read += uint32(min(len(p), d.data.Len()))
		return d.data.Read(p)
	case d.reader.err == io.EOF && d.writes > 0: // more is coming
	case d.reader.err != nil || len(p) == 0:
		return 0, d.reader.err
	}
	return 0, d.reader.wait(cx)
}

// below finishes when a write may go on, with less than limit held. It needs mu.
func (d *duct) below(cx *core.Context, limit int, ifFull netio.IfFull) error {
	switch {
	case d.writes > 0 && (d.reader.err == nil || d.reader.err == io.EOF):
		return nil
	case d.writer.err != nil || ifFull == netio.Exceed:
		return d.writer.err
	case d.writer.expired():
		return os.ErrDeadlineExceeded
	case d.data.Len() < limit:
		return nil
	case ifFull == netio.Refuse:
		return ErrFull
	}
	return d.writer.wait(cx)
}

func (e *pairEnd) PollWrite(cx *core.Context, p []byte) (int, error) {
	d := e.out
	d.mu.Lock()
	defer d.mu.Unlock()
	room := pairWindow
	if d.writes == 0 {
		if !cx.Proceed() {
			return 0, core.ErrPending
		}
		room -= d.data.Len()
		cx.SpendBytes(max(min(len(p), room), 0))
	}
	if err := d.below(cx, pairWindow, netio.Wait); err != nil {
		return 0, err
	}
	d.reader.waiters.Wake(nil)
	return d.data.Write(p[:min(len(p), room)])
}

func (e *pairEnd) BeginWrite(cx *core.Context, ifFull netio.IfFull) error {
	d := e.out
	d.mu.Lock()
	defer d.mu.Unlock()
	err := d.below(cx, pairWindow+cmp.Or(d.highWater, DefaultHighWater), ifFull)
	if err == nil {
		d.writes++
	}
	return err
}

func (e *pairEnd) EndWrite(*core.Context) error {
	d := e.out
	d.mu.Lock()
	defer d.mu.Unlock()
	d.writes--
	d.reader.waiters.Wake(nil)
	return nil
}

func (e *pairEnd) PollFlush(cx *core.Context) error {
	d := e.out
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case d.writer.err == net.ErrClosed || d.reader.err == net.ErrClosed && d.writer.err != errEnded:
		return d.writer.err
	case d.data.Len() <= pairWindow:
		return nil
	case d.writer.expired():
		return os.ErrDeadlineExceeded
	}
	return d.writer.wait(cx)
}

var errEnded = fmt.Errorf("stream: write after CloseWrite: %w", io.ErrClosedPipe)

func (e *pairEnd) SetHighWater(n int) {
	_ = e.out.change(func(d *duct) { d.highWater = min(max(n, 1), maxReadLimit) }) // it has no result
}

func (e *pairEnd) Unsent() netio.Unsent {
	d := e.out
	d.mu.Lock()
	defer d.mu.Unlock()
	return netio.Unsent{Queued: max(d.data.Len()-pairWindow, 0), InKernel: min(d.data.Len(), pairWindow), Progress: d.read}
}

func (e *pairEnd) CloseWrite() error { return e.out.shut(io.EOF, errEnded) }
func (e *pairEnd) Close() error      { return e.close(io.EOF) }
func (e *pairEnd) Abort() error      { return e.close(syscall.ECONNRESET) }

func (e *pairEnd) close(peerGets error) error {
	_ = e.in.shut(net.ErrClosed, io.ErrClosedPipe) // the peer may have closed
	return e.out.shut(peerGets, net.ErrClosed)
}

// shut sets the errors of both sides, except of one that is closed or reset.
func (d *duct) shut(readErr, writeErr error) error {
	return d.change(func(d *duct) {
		if d.reader.err == nil || readErr == net.ErrClosed || d.reader.err == io.EOF && d.data.Len() > pairWindow {
			d.reader.err = readErr
		}
		if d.reader.err != io.EOF {
			d.data = bytes.Buffer{}
		}
		if d.writer.err != net.ErrClosed {
			d.writer.err = writeErr
		}
	})
}

// change calls f under the lock, and wakes everybody. It gives net.ErrClosed if the writer had closed.
func (d *duct) change(f func(*duct)) (err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.writer.err == net.ErrClosed {
		err = net.ErrClosed
	}
	f(d)
	d.reader.waiters.Wake(nil)
	d.writer.waiters.Wake(nil)
	return err
}

func (e *pairEnd) SetDeadline(t time.Time) error {
	return cmp.Or(e.SetReadDeadline(t), e.SetWriteDeadline(t))
}

func (e *pairEnd) SetReadDeadline(t time.Time) error  { return e.in.setDeadline(&e.in.reader, t) }
func (e *pairEnd) SetWriteDeadline(t time.Time) error { return e.out.setDeadline(&e.out.writer, t) }

func (d *duct) setDeadline(s *side, t time.Time) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if s.err == net.ErrClosed {
		return s.err
	}
	if s.alarm != nil {
		s.alarm.Stop()
	}
	if s.deadline = t; !t.IsZero() {
		s.alarm = time.AfterFunc(time.Until(t), func() { _ = d.change(func(*duct) {}) })
	}
	return nil
}

func (*pairEnd) KeepOpen()            {}
func (*pairEnd) LocalAddr() net.Addr  { return pairAddr{} }
func (*pairEnd) RemoteAddr() net.Addr { return pairAddr{} }

type pairAddr struct{}

func (pairAddr) Network() string { return "stream" }
func (pairAddr) String() string  { return "stream" }
