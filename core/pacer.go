package core

import (
	"os"
	"runtime"
	"syscall"
	"time"
)

const (
	// checkEvery is how often a busy loop looks at its timers and descriptors.
	checkEvery = instant(50 * time.Microsecond)
	// maxStride is the most polls between two looks at the clock, which costs
	// more than a short poll.
	maxStride = 16

	// A busy loop yields to goroutines this often. With one P nothing
	// else can run them; with more, yielding costs a move to another thread.
	sliceOnOneP   = instant(250 * time.Microsecond)
	sliceOnManyPs = instant(2 * time.Millisecond)
	// goSlice is how long Go lets a goroutine run before it preempts it.
	goSlice = instant(10 * time.Millisecond)
)

// A pacer keeps a loop that always has tasks ready fair to timers, descriptors
// and goroutines.
type pacer struct {
	countdown int     // polls until the next look at the clock
	stride    int     // what countdown restarts from; short while polls are slow
	overdue   bool    // check for events after this round
	clock     instant // the last reading
	lastCheck instant
	yieldedAt instant // when goroutines last had the processor
	timeSlice instant // how long to run after that
	yielder   yielder
}

func (p *pacer) start(t instant) {
	*p = pacer{stride: 1, clock: t, lastCheck: t, yieldedAt: t, timeSlice: sliceOnOneP}
}

func (p *pacer) checkedEvents(t instant) { p.clock, p.lastCheck, p.overdue = t, t, false }

// waited counts the wait that began at before as a yield if it took longer than
// collecting its events would have.
func (p *pacer) waited(before instant, events int) {
	if p.lastCheck-before > instant(events+1)*instant(2*time.Microsecond) {
		p.yieldedAt = p.lastCheck
	}
}

func (ex *Executor) pace() {
	p, t := &ex.pacer, now()
	switch took := t - p.clock; {
	case took > 2*checkEvery:
		p.stride = 1
	case took < checkEvery/2:
		p.stride = min(2*p.stride, maxStride)
	}
	ex.meter.ran(p.clock, t)
	ex.meter.startSample(&ex.ready, t)
	ex.stall.clock.Store(int64(t))
	p.clock, p.countdown = t, p.stride
	if t-p.lastCheck >= checkEvery {
		p.overdue = true
		ex.publish()
	}
	if t-p.yieldedAt >= p.timeSlice {
		ex.stall.pause()
		p.yield(t)
		ex.stall.resume(ex)
	}
}

func (p *pacer) yield(from instant) {
	p.yielder.yield()
	p.yieldedAt = now()
	p.clock = p.yieldedAt
	p.timeSlice = sliceOnManyPs
	if runtime.GOMAXPROCS(0) == 1 {
		p.timeSlice = sliceOnOneP
	}
	// Busy goroutines do not yield back, so run for as long as they did.
	p.timeSlice = max(p.timeSlice, min(p.yieldedAt-from, goSlice))
}

// A yielder lets goroutines run. Gosched is not enough: Go looks at the network
// only when nothing is runnable. So it parks on a pipe that it has just written
// to, and comes back along with whatever else the network has woken.
type yielder struct {
	r, w    *os.File
	raw     syscall.RawConn
	step    func(fd uintptr) (done bool)
	written bool
	buf     [1]byte
}

func (y *yielder) yield() {
	if runtime.GOOS == "windows" || y.r == nil && y.open() != nil || y.raw.Read(y.step) != nil {
		runtime.Gosched() // there is no pipe that Go can wait for
	}
	if y.written {
		_, err := y.r.Read(y.buf[:])
		y.written = err != nil
	}
}

func (y *yielder) open() (err error) {
	if y.r, y.w, err = os.Pipe(); err != nil {
		return err
	}
	y.step = func(uintptr) (done bool) {
		if y.written {
			return true
		}
		_, err := y.w.Write(y.buf[:])
		y.written = err == nil
		return !y.written
	}
	y.raw, err = y.r.SyscallConn()
	return err
}

func (y *yielder) close() {
	if y.r != nil {
		_, _ = y.r.Close(), y.w.Close() // nothing in the pipe matters
	}
	*y = yielder{}
}
