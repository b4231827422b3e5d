package stream

import (
	"cmp"
	"errors"
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/expired"
	"github.com/rouse-rt/rouse/core/internal/output"
	"github.com/rouse-rt/rouse/core/netio"
)

// Copy returns a future that copies from src until its end, flushes dst, and
// gives the count. It closes neither, and holds no buffer while src is idle.
//
// Cancelling it, or a deadline, loses nothing: the bytes that it has read join dst's
// send queue, even past the high-water mark, and src goes on after them.
func Copy(dst, src Conn) core.Future[int64] { return &pump{dst: dst, src: src} }

// Copied counts the bytes that [CopyBoth] moved each way.
type Copied struct{ AToB, BToA int64 }

// CopyBoth returns a future that copies each way between a and b, and passes the
// end of either stream on with CloseWrite. It finishes when both have ended or
// one has failed. If idle is positive and no byte moves for that long, it fails
// with os.ErrDeadlineExceeded.
//
// Cancelling it or timing out loses nothing, as with [Copy]. It closes neither side,
// but once one has failed, it aborts a side whose input it has cut: when the other
// is reset, or when it drops bytes that it has read.
func CopyBoth(a, b Conn, idle time.Duration) core.Future[Copied] {
	return &duplex{idle: idle, pumps: [2]pump{{dst: b, src: a, passEnd: true}, {dst: a, src: b, passEnd: true}}}
}

const (
	// spliceKeep is how long an unused pipe is kept, within a factor of two. It
	// takes two descriptors, and a share of the kernel's limit on pipe memory.
	spliceKeep = 250 * time.Millisecond
	// lastReply is how long CopyBoth may idle once a side has refused a write.
	lastReply = 30 * time.Second
)

// A pump copies one way.
type pump struct {
	dst, src Conn
	ex       *core.Executor // of the last poll
	buf      buffer
	pipe     *pipe // set during a bulk transfer that the kernel can do
	written  int64
	readSize readSize
	passEnd  bool
	started  bool // the output from before the copy has gone
	noSplice bool
	eof      bool
	moved    bool // since the flag was last cleared
	dstErr   bool // the error came from dst
}

type pipe struct {
	netio.Splice
	held  int
	used  bool // since the timer was set
	timer core.Timer
}

func (p *pump) Poll(cx *core.Context) (int64, error) {
	err := p.run(cx)
	if err == core.ErrPending {
		return 0, err
	}
	if fatal(err) {
		p.drop()
	} else {
		p.Cancel()
	}
	return p.written, err
}

// fatal reports whether err leaves a connection unfit for another copy.
func fatal(err error) bool { return err != nil && !errors.Is(err, os.ErrDeadlineExceeded) }

func (p *pump) run(cx *core.Context) error {
	p.ex = cx.Executor()
	if !p.started {
		// Or copies that are cancelled in a loop would each add to a queue that never drains.
		// A failure is left for a write to find, since there may be nothing to write.
		if err := p.dst.PollFlush(cx); err == core.ErrPending || errors.Is(err, os.ErrDeadlineExceeded) {
			return p.dstFailed(err)
		}
		p.started = true
	}
	for !p.eof {
		if !cx.Proceed() {
			return core.ErrPending
		}
		if p.holds() {
			if err := p.write(cx); err != nil {
				return p.dstFailed(err)
			}
		} else if err := p.read(cx); err != nil {
			if err == core.ErrPending {
				p.dropIdlePipe(cx)
			}
			return err
		}
	}
	if p.passEnd {
		return p.dstFailed(shutdown(cx, p.dst))
	}
	return p.dstFailed(p.dst.PollFlush(cx))
}

// held counts the bytes that are read and not written. They are in one place or the other.
func (p *pump) held() int {
	if p.pipe != nil && p.pipe.held > 0 {
		return p.pipe.held
	}
	return p.buf.size()
}

func (p *pump) holds() bool { return p.held() > 0 }

func (p *pump) dstFailed(err error) error {
	p.dstErr = err != nil && err != core.ErrPending
	return err
}

func (p *pump) write(cx *core.Context) (err error) {
	var n int
	if p.buf.size() == 0 {
		if n, err = p.pipe.PollWrite(cx); err == errors.ErrUnsupported {
			return p.stopSplicing()
		}
		p.pipe.held, p.pipe.used = p.pipe.held-n, true
	} else if n, err = p.dst.PollWrite(cx, p.buf.bytes()); n == p.buf.size() {
		p.buf.release()
	} else {
		p.buf.head += n
	}
	if err != nil || n == 0 {
		return cmp.Or(err, io.ErrShortWrite)
	}
	p.written, p.moved = p.written+int64(n), true
	cx.SpendBytes(n / 8) // the bytes are not looked at
	return nil
}

// read fills the empty pump, or sets eof.
func (p *pump) read(cx *core.Context) (err error) {
	if p.pipe != nil {
		if p.pipe.held, err = p.pipe.PollRead(cx); err == errors.ErrUnsupported {
			return p.stopSplicing()
		} else if p.pipe.held > 0 || err != nil {
			return err
		}
	}
	p.buf.move(p.readSize.bytes())
	n, err := p.src.PollRead(cx, p.buf.pooled.Room())
	if n == 0 {
		p.buf.release()
		if p.eof = err == io.EOF; p.eof {
			return nil
		}
		return cmp.Or(err, io.ErrNoProgress)
	}
	p.buf.pooled.Added(n)
	p.moved = true
	if p.readSize.observe(n); n == largestRead && p.pipe == nil && !p.noSplice {
		splice := netio.NewSplice(p.dst, p.src)
		if p.noSplice = splice == nil; splice != nil {
			p.pipe = &pipe{Splice: splice, used: true}
		}
	}
	return nil
}

func (p *pump) dropIdlePipe(cx *core.Context) {
	for p.pipe != nil && fired(cx, &p.pipe.timer) {
		if !p.pipe.used {
			p.closePipe()
			return
		}
		p.pipe.used = false
		p.pipe.timer.Reset(spliceKeep)
	}
}

// stopSplicing moves what the pipe holds to the buffer, which is then the only way.
func (p *pump) stopSplicing() error {
	defer p.closePipe()
	if p.noSplice = true; p.pipe == nil || p.pipe.held == 0 {
		return nil
	}
	p.buf.move(p.pipe.held)
	if err := p.pipe.Drain(p.buf.pooled.Room()[:p.pipe.held]); err != nil {
		return err
	}
	p.buf.pooled.Added(p.pipe.held)
	return nil
}

func (p *pump) Cancel() { p.handOver() }

// handOver empties the pump into dst's send queue, and reports whether that took it all.
func (p *pump) handOver() bool {
	defer p.drop()
	if !p.holds() {
		return true
	}
	size, err := p.held(), p.stopSplicing()
	if err == nil {
		err = putNow(p.ex.NoWaitContext(), p.dst, p.buf.bytes())
	}
	if err != nil {
		output.ReportLoss(p.ex, slog.LevelInfo, p.dst.RemoteAddr(), size, err)
		return false
	}
	p.written += int64(size)
	return true
}

// putNow tries an ordinary write first. A socket with nothing else to send takes one
// that exceeds for a goodbye, for which Close does not linger.
func putNow(cx *core.Context, to Conn, p []byte) error {
	if to.BeginWrite(cx, netio.Refuse) == nil {
		return output.WriteAndEnd(cx, to, nil, p)
	}
	return output.Put(cx, to, netio.Exceed, p)
}

// drop frees the buffer and the pipe, with what they hold.
func (p *pump) drop() {
	p.buf.release()
	p.closePipe()
}

func (p *pump) closePipe() {
	if p.pipe != nil {
		p.pipe.timer.Stop()
		p.pipe.Close()
		p.pipe = nil
	}
}

// discard drops what has arrived from the source.
func (p *pump) discard(cx *core.Context) {
	p.noSplice = true
	for !p.eof && cx.Proceed() {
		err := p.read(cx)
		cx.SpendBytes(p.buf.size())
		if p.buf.release(); err != nil {
			p.eof = err != core.ErrPending
			return
		}
	}
}

// A duplex is the future of CopyBoth.
type duplex struct {
	pumps   [2]pump
	done    [2]bool
	broken  [2]error // of a pump's source
	first   int      // the pump to poll first
	started bool
	err     error
	idle    time.Duration
	timer   core.Timer
}

func (d *duplex) Poll(cx *core.Context) (Copied, error) {
	moved := !d.started
	d.started = true
	for _, i := range [2]int{d.first, 1 - d.first} {
		p := &d.pumps[i]
		if !d.done[i] {
			if err := d.advance(cx, i); err != core.ErrPending {
				d.finish(i, err)
			}
			moved, p.moved = moved || p.moved, false
		}
		if p.dstErr && !d.done[1-i] {
			p.discard(cx) // a source that is left stuck in a write may never read the last reply
		}
	}
	if cx.Exhausted() {
		d.first = 1 - d.first
	}
	if d.done != [2]bool{true, true} {
		if d.idle <= 0 {
			return Copied{}, core.ErrPending
		}
		if moved {
			d.timer.Reset(d.idle)
		}
		if !fired(cx, &d.timer) {
			return Copied{}, core.ErrPending
		}
		d.finish(0, expired.Error("stream: idle for "+d.idle.String()))
	}
	d.Cancel()
	return Copied{d.pumps[0].written, d.pumps[1].written}, d.err
}

// advance runs a direction. When its source fails, what had come is flushed and
// the reset is passed on.
func (d *duplex) advance(cx *core.Context, i int) error {
	p := &d.pumps[i]
	if d.broken[i] == nil {
		err := p.run(cx)
		if err == core.ErrPending || p.dstErr || !fatal(err) {
			return err
		}
		d.broken[i] = err
		d.limitIdle()
	}
	if p.dst.PollFlush(cx) == core.ErrPending {
		return core.ErrPending
	}
	return d.broken[i]
}

// limitIdle keeps anybody from waiting for ever on behalf of a side that is gone.
func (d *duplex) limitIdle() {
	if d.idle <= 0 || d.idle > lastReply {
		d.idle = lastReply
		d.timer.Reset(d.idle)
	}
}

// finish ends a direction. A side that refuses a write may have sent a last reply,
// which the other direction delivers; any other failure ends both.
func (d *duplex) finish(i int, err error) {
	d.done[i] = true
	if err != nil && (!d.pumps[i].dstErr || !fatal(err)) {
		d.done[1-i] = true
	}
	if p := &d.pumps[i]; p.dstErr && !d.done[1-i] {
		p.drop()
		d.limitIdle()
	}
	if d.err == nil {
		d.err = err
	}
}

// Cancel leaves two sound sides ready for another copy. After a failure there will be
// none, so a side that misses bytes must not see a clean end.
func (d *duplex) Cancel() {
	d.timer.Stop()
	failed := fatal(cmp.Or(d.broken[0], d.broken[1], d.err))
	for i := range d.pumps {
		p := &d.pumps[i]
		if d.broken[i] != nil || failed && p.holds() || !p.handOver() {
			_ = p.dst.Abort() // it may be closed already
		}
		p.drop()
	}
}
