package core

import (
	"runtime"
	"time"
)

const (
	// turnEvery is how often a busy loop looks at its timers and descriptors.
	turnEvery = instant(50 * time.Microsecond)
	// maxStride is the most polls between two looks at the clock, which costs
	// more than a short poll.
	maxStride = 16

	// A busy loop stands aside for goroutines this often. With one P nothing
	// else can run them; with more, standing aside costs a move to another thread.
	breatheAlone  = instant(250 * time.Microsecond)
	breatheShared = instant(2 * time.Millisecond)
	// goSlice is how long Go lets a goroutine run before it preempts it.
	goSlice = instant(10 * time.Millisecond)
)

// A pacer keeps a loop that always has tasks ready fair to timers, descriptors
// and goroutines.
type pacer struct {
	countdown int  // polls until the next look at the clock
	stride    int  // what countdown restarts from; short while polls are slow
	overdue   bool // take a turn after this round
	looked    instant
	lastTurn  instant
	rested    instant // when goroutines last had the processor
	stint     instant // how long to run after that
	breather  breather
}

func (p *pacer) start(t instant) {
	*p = pacer{stride: 1, looked: t, lastTurn: t, rested: t, stint: breatheAlone}
}

func (p *pacer) turned(t instant) { p.looked, p.lastTurn, p.overdue = t, t, false }

// waited counts the turn that began at before as a rest if it took longer than
// collecting its events would have.
func (p *pacer) waited(before instant, events int) {
	if p.lastTurn-before > instant(events+1)*instant(2*time.Microsecond) {
		p.rested = p.lastTurn
	}
}

func (ex *Executor) pace() {
	p, t := &ex.pacer, now()
	switch took := t - p.looked; {
	case took > 2*turnEvery:
		p.stride = 1
	case took < turnEvery/2:
		p.stride = min(2*p.stride, maxStride)
	}
	ex.meter.ran(p.looked, t)
	ex.meter.startSample(&ex.ready, t)
	ex.stall.looked.Store(int64(t))
	p.looked, p.countdown = t, p.stride
	if t-p.lastTurn >= turnEvery {
		p.overdue = true
		ex.publish()
	}
	if t-p.rested >= p.stint {
		ex.stall.pause()
		p.breathe(t)
		ex.stall.resume(ex)
	}
}

func (p *pacer) breathe(from instant) {
	p.breather.breathe()
	p.rested = now()
	p.looked = p.rested
	p.stint = breatheShared
	if runtime.GOMAXPROCS(0) == 1 {
		p.stint = breatheAlone
	}
	// Busy goroutines do not stand aside in turn: take as long as they took.
	p.stint = max(p.stint, min(p.rested-from, goSlice))
}
