package stream

import (
	"cmp"
	"errors"
	"io"
	"os"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/expired"
	"github.com/rouse-rt/rouse/core/netio"
)

// Copy returns a future that copies from src until its end, flushes dst, and
// gives the count. It closes neither, and holds no buffer while src is idle.
// Cancelling it loses the bytes that it has read and dst has not taken.
func Copy(dst, src Conn) core.Future[int64] { return &pump{dst: dst, src: src} }

// Copied counts the bytes that [CopyBoth] moved each way.
type Copied struct{ AToB, BToA int64 }

// CopyBoth returns a future that copies each way between a and b, and passes the
// end of either stream on with CloseWrite. It finishes when both have ended or
// one has failed. If idle is positive and no byte moves for that long, it fails
// with os.ErrDeadlineExceeded.
//
// It closes neither, but it aborts a side whose input it has cut: when the other
// side is reset, or when it fails or is cancelled with bytes in hand.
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
	buf      buffer
	pipe     *pipe // set during a bulk transfer that the kernel can do
	written  int64
	readSize readSize
	passEnd  bool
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
	p.Cancel()
	return p.written, err
}

func (p *pump) run(cx *core.Context) error {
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

func (p *pump) holds() bool { return p.buf.size() > 0 || p.pipe != nil && p.pipe.held > 0 }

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

func (p *pump) Cancel() {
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
		if err == nil || err == core.ErrPending || p.dstErr || errors.Is(err, os.ErrDeadlineExceeded) {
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
	if err != nil && (!d.pumps[i].dstErr || errors.Is(err, os.ErrDeadlineExceeded)) {
		d.done[1-i] = true
	}
	if p := &d.pumps[i]; p.dstErr && !d.done[1-i] {
		p.Cancel()
		d.limitIdle()
	}
	if d.err == nil {
		d.err = err
	}
}

func (d *duplex) Cancel() {
	d.timer.Stop()
	for i := range d.pumps {
		p := &d.pumps[i]
		if d.broken[i] != nil || p.holds() {
			_ = p.dst.Abort() // it may be closed already
		}
		p.Cancel()
	}
}
