// Package memconn is the connection in memory behind stream.Pair and streamtest.
package memconn

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/output"
	"github.com/rouse-rt/rouse/core/netio"
)

const maxHighWater = 512 << 20

var (
	errEnded   = fmt.Errorf("stream: write after CloseWrite: %w", io.ErrClosedPipe)
	errAborted = errors.New("the connection was aborted")
)

// An End is one end of a pair. Its methods are those of stream.Conn, and are safe
// from any goroutine.
type End struct {
	mu      *sync.Mutex // the pair's; it guards both pipes
	in, out *pipe
}

// Pair returns two ends that are connected to each other.
func Pair() (a, b *End) {
	mu := new(sync.Mutex)
	there, back := &pipe{mu: mu}, &pipe{mu: mu}
	return &End{mu, back, there}, &End{mu, there, back}
}

// SetThrottles is called before e is used. Either may be nil.
func (e *End) SetThrottles(reads, writes Throttle) {
	e.in.reader.throttle, e.out.writer.throttle = reads, writes
}

// PollRead gives what the peer wrote before it gives the end of the stream.
func (e *End) PollRead(cx *core.Context, p []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	in := e.in
	switch {
	case in.reader.expired():
		return 0, os.ErrDeadlineExceeded
	case !cx.Proceed():
		return 0, core.ErrPending
	case in.data.Len() > 0:
		return e.read(cx, p)
	case in.reader.err == io.EOF && in.writes > 0: // more is coming
	case in.reader.err != nil || len(p) == 0:
		return 0, in.reader.err
	}
	return 0, wait(cx, &in.readers)
}

func (e *End) read(cx *core.Context, p []byte) (int, error) {
	in := e.in
	if len(p) > 0 && in.isPaused(&in.reader) {
		return 0, wait(cx, &in.reader.resumed)
	}
	n, err := e.take(&in.reader, min(len(p), in.data.Len()))
	if err != nil {
		return 0, err
	}
	cx.SpendBytes(n)
	in.read += uint32(n)
	copy(p, in.data.Next(n))
	in.offerRoom(cx)
	return n, nil
}

// take returns how many of n bytes s may move, and resets the pair if its throttle
// says so.
func (e *End) take(s *side, n int) (int, error) {
	if s.throttle == nil || n == 0 {
		return n, nil
	}
	s.askedPause = false
	n, err := s.throttle.Take(n)
	if err != nil {
		e.in.reset(err)
		e.out.reset(err)
	}
	return n, err
}

// PollWrite takes what fits in the window or, in a write that has begun, up to a
// window of bytes.
func (e *End) PollWrite(cx *core.Context, p []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	out, room := e.out, window
	if out.writes == 0 {
		if !cx.Proceed() {
			return 0, core.ErrPending
		}
		room -= out.data.Len()
	}
	if err := out.admit(cx, window, &out.windowWaiters, netio.Wait); err != nil {
		return 0, err
	}
	n, err := e.take(&out.writer, min(len(p), room))
	if err != nil {
		return 0, err
	}
	if out.writes == 0 {
		cx.SpendBytes(n)
	}
	out.writerOn = cx.Executor()
	out.readers.Wake(nil)
	return out.data.Write(p[:n])
}

// BeginWrite lets a write in below the high-water mark.
func (e *End) BeginWrite(cx *core.Context, ifFull netio.IfFull) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	out := e.out
	err := out.admit(cx, out.capacity(), &out.queueWaiters, ifFull)
	if err == nil {
		out.writes++
	}
	return err
}

// EndWrite lets the end of the stream through, if that was waiting for it.
func (e *End) EndWrite(*core.Context) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.out.writes--
	e.out.readers.Wake(nil)
	return nil
}

// PollFlush finishes when the output fits in the window.
func (e *End) PollFlush(cx *core.Context) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	out := e.out
	switch err := out.writer.err; {
	case err == net.ErrClosed || errors.Is(err, syscall.ECONNRESET) || out.reader.err == net.ErrClosed && err != errEnded:
		return err
	case out.data.Len() <= window:
		return nil
	case out.writer.expired():
		return os.ErrDeadlineExceeded
	}
	return wait(cx, &out.flushers)
}

// SetHighWater sets how much the output may hold beyond the window.
func (e *End) SetHighWater(n int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.out.highWater = min(max(n, 1), maxHighWater)
	e.out.wakeAll()
}

// Unsent counts the window as the kernel's.
func (e *End) Unsent() netio.Unsent {
	e.mu.Lock()
	defer e.mu.Unlock()
	held := e.out.data.Len()
	return netio.Unsent{Queued: max(held-window, 0), InKernel: min(held, window), Progress: e.out.read}
}

// CloseWrite ends the stream after what was written.
func (e *End) CloseWrite() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.out.shut(io.EOF, errEnded)
}

// Close ends the stream after what was written, and drops the input.
func (e *End) Close() error { return e.close(io.EOF) }

// Abort also drops the output, which it counts and logs as a socket does.
func (e *End) Abort() error { return e.close(syscall.ECONNRESET) }

func (e *End) close(peerGets error) error {
	e.mu.Lock()
	held := e.out.data.Len()
	_ = e.in.shut(net.ErrClosed, io.ErrClosedPipe) // the peer may have closed
	err := e.out.shut(peerGets, net.ErrClosed)
	ex, lost := e.out.writerOn, held-e.out.data.Len()
	e.mu.Unlock()
	output.ReportLoss(ex, slog.LevelInfo, e.RemoteAddr(), lost, errAborted)
	return err
}

// SetDeadline sets both deadlines.
func (e *End) SetDeadline(t time.Time) error {
	return cmp.Or(e.SetReadDeadline(t), e.SetWriteDeadline(t))
}

// SetReadDeadline is as in net.Conn.
func (e *End) SetReadDeadline(t time.Time) error { return e.in.setDeadline(&e.in.reader, t) }

// SetWriteDeadline is as in net.Conn.
func (e *End) SetWriteDeadline(t time.Time) error { return e.out.setDeadline(&e.out.writer, t) }

// KeepOpen does nothing, since no server closes an End.
func (*End) KeepOpen() {}

// LocalAddr is the same for every End.
func (*End) LocalAddr() net.Addr { return addr{} }

// RemoteAddr is the same for every End.
func (*End) RemoteAddr() net.Addr { return addr{} }

type addr struct{}

func (addr) Network() string { return "stream" }
func (addr) String() string  { return "stream" }
