package stream

import (
	"errors"
	"io"
	"os"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/expired"
)

// Copy returns a future that copies from src until its end, flushes dst, and
// gives the count. It closes neither, and holds no buffer while src is idle.
// Cancelling it loses the bytes that it has read and dst has not taken.
func Copy(dst, src Conn) core.Future[int64] { return &pump{dst: dst, src: src} }

// Copied counts the bytes that [CopyBoth] moved each way.
type Copied struct{ AToB, BToA int64 }

// CopyBoth returns a future that copies each way between a and b, and passes the
// end of either stream on with CloseWrite. It finishes when both have ended or
// one has failed, and closes neither. If idle is positive and no byte moves for
// that long, it fails with os.ErrDeadlineExceeded. Cancelling it loses what
// cancelling [Copy] does.
func CopyBoth(a, b Conn, idle time.Duration) core.Future[Copied] {
	return &duplex{idle: idle, pumps: [2]pump{{dst: b, src: a, passEnd: true}, {dst: a, src: b, passEnd: true}}}
}

// A pump copies one way.
type pump struct {
	dst, src Conn
	buf      buffer
	splice   *splice // set during a bulk transfer that the kernel can do
	written  int64
	readSize readSize
	passEnd  bool
	noSplice bool
	eof      bool
	moved    bool // since the flag was last cleared
	dstErr   bool // the error came from dst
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
		if err := p.write(cx); err != nil {
			return p.blameDst(err)
		}
		if err := p.read(cx); err != nil {
			return err
		}
	}
	if p.passEnd {
		p.passEnd = false
		if err := enter(cx, p.dst); err != nil {
			return err
		}
		if err := p.dst.CloseWrite(); err != nil {
			return p.blameDst(err)
		}
	}
	return p.blameDst(pollFlush(cx, p.dst))
}

func (p *pump) blameDst(err error) error {
	p.dstErr = err != nil && err != core.ErrPending
	return err
}

// write empties the pump.
func (p *pump) write(cx *core.Context) error {
	for p.buf.size() > 0 || p.splice.holds() {
		var n int
		var err error
		if p.buf.size() > 0 {
			n, err = p.dst.PollWrite(cx, p.buf.bytes())
			p.buf.head += n
		} else {
			n, err = p.splice.pollWrite(cx)
		}
		if err != nil {
			return err
		} else if n == 0 {
			return io.ErrShortWrite
		}
		p.written, p.moved = p.written+int64(n), true
		charge(cx, n/8) // the bytes are not looked at
	}
	p.buf.release()
	return nil
}

// read fills the empty pump, or sets eof.
func (p *pump) read(cx *core.Context) error {
	if p.splice != nil {
		if n, err := p.splice.pollRead(cx); n > 0 || err != nil {
			p.moved = p.moved || n > 0
			return p.rest(cx, err)
		}
	}
	p.buf.reserve(p.readSize.bytes())
	n, err := p.src.PollRead(cx, p.buf.room())
	switch {
	case err == io.EOF:
		p.eof = true
	case err != nil:
	case n == 0:
		err = io.ErrNoProgress
	default:
		p.buf.added(n)
		p.moved = true
		if p.readSize.observe(n); n == largestRead && p.splice == nil && !p.noSplice {
			p.splice = newSplice(p.dst, p.src)
			p.noSplice = p.splice == nil
		}
		return nil
	}
	p.buf.release()
	if p.eof {
		return nil
	}
	return p.rest(cx, err)
}

// rest passes a read's error on, and ends a bulk transfer that has gone quiet.
func (p *pump) rest(cx *core.Context, err error) error {
	if err == core.ErrPending && p.splice != nil && p.splice.stale(cx) {
		p.Cancel()
	}
	return err
}

func (p *pump) Cancel() {
	p.buf.release()
	if p.splice != nil {
		p.splice.close()
		p.splice = nil
	}
}

// A duplex is the future of CopyBoth.
type duplex struct {
	pumps   [2]pump
	done    [2]bool
	first   int // the pump to poll first
	started bool
	err     error
	idle    time.Duration
	timer   core.Timer
}

func (d *duplex) Poll(cx *core.Context) (Copied, error) {
	moved := !d.started
	d.started = true
	for _, i := range [2]int{d.first, 1 - d.first} {
		if p := &d.pumps[i]; !d.done[i] {
			if _, err := p.Poll(cx); err != core.ErrPending {
				d.finish(i, err)
			}
			moved, p.moved = moved || p.moved, false
		}
		if p := &d.pumps[i]; p.dstErr && !p.eof && !d.done[1-i] {
			// A source that is left stuck in a write may never read the last reply.
			_, p.eof = discard(cx, p.src)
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
		if !rang(cx, &d.timer) {
			return Copied{}, core.ErrPending
		}
		d.finish(0, expired.Error("stream: idle for "+d.idle.String()))
	}
	d.Cancel()
	return Copied{d.pumps[0].written, d.pumps[1].written}, d.err
}

// finish ends a direction. A side that refuses a write may have sent a last reply,
// which the other direction delivers; any other failure ends both.
func (d *duplex) finish(i int, err error) {
	d.done[i] = true
	if err != nil && (!d.pumps[i].dstErr || errors.Is(err, os.ErrDeadlineExceeded)) {
		d.done[1-i] = true
	}
	if d.pumps[i].dstErr && (d.idle <= 0 || d.idle > drainTimeout) {
		d.idle = drainTimeout // nobody waits for ever on behalf of a side that is gone
		d.timer.Reset(d.idle)
	}
	if d.err == nil {
		d.err = err
	}
}

func (d *duplex) Cancel() {
	d.timer.Cancel()
	d.pumps[0].Cancel()
	d.pumps[1].Cancel()
}
