package core

import (
	"sync/atomic"
	"time"
)

const (
	// sampleEvery is the least time between two samples of the delay to a poll.
	sampleEvery = instant(time.Millisecond)
	peakWindow  = instant(time.Minute)
)

// A loadMeter times the loop, from the readings of the clock that it takes anyway.
type loadMeter struct {
	busy        time.Duration
	longestPoll peak
	ready       int // the length of the current round

	// One task at a time is timed from the end of the ready queue to its poll.
	sample        *Task
	sampledAt     instant
	delay         time.Duration
	delaysSampled int64
	longestDelay  peak
}

// ran counts the polls between two readings of the clock.
func (m *loadMeter) ran(from, to instant) {
	m.busy += time.Duration(to - from)
	m.longestPoll.add(to, time.Duration(to-from))
}

func (m *loadMeter) startSample(ready *taskQueue, t instant) {
	if t-m.sampledAt >= sampleEvery && m.sample == nil && !ready.empty() {
		m.sample, m.sampledAt = ready.tail, t
	}
}

func (m *loadMeter) endSample() {
	t := now()
	d := time.Duration(t - m.sampledAt)
	m.sample = nil
	m.delay += d
	m.delaysSampled++
	m.longestDelay.add(t, d)
}

// A peak is the largest duration of this window and the one before.
type peak struct {
	began      instant // a multiple of peakWindow
	this, last time.Duration
	published  atomic.Int64
}

func (p *peak) add(t instant, d time.Duration) {
	if age := t - p.began; age >= peakWindow {
		if p.last = p.this; age >= 2*peakWindow {
			p.last = 0
		}
		p.began, p.this = t-t%peakWindow, 0
	} else if d <= p.this {
		return
	}
	p.this = d
	p.published.Store(int64(max(p.this, p.last)))
}

func (p *peak) load() time.Duration { return time.Duration(p.published.Load()) }
