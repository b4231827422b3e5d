package core

import (
	"sync/atomic"
	"time"
)

// Stats is a view of an executor. Its fields suit expvar and encoding/json.
type Stats struct {
	Tasks   int64 // spawned and not ended
	Spawned int64 // since the executor was made, as are Polls and Sleeps
	Polls   int64
	Sleeps  int64 // times that no task was ready
	Sources int64 // descriptors with the reactor
	Timers  int64 // pending, deadlines included
	Ready   int64 // the length of the ready queue

	QueuedBytes int64 // output that waits for room in the kernel
	LostBytes   int64 // output that a write had accepted and that was then given up

	// Busy is the time spent in tasks since the executor was made. When it grows as
	// fast as the clock, the executor is saturated or blocked.
	Busy time.Duration
	// Delay sums DelaySamples waits, each from the end of the ready queue to the poll.
	// There is up to one sample a millisecond.
	Delay        time.Duration
	DelaySamples int64
	// These are of the last one to two minutes before the latest poll. The loop reads
	// the clock only every few polls, so LongestPoll may include up to 15 others.
	LongestPoll, LongestDelay time.Duration

	Stalls  int64         // polls that reached the limit of [WithStallLimit]
	Blocked time.Duration // how long the poll under way has lasted, if it is such a one
}

// counts are the executor's own, so that counting costs no atomic operation.
type counts struct{ spawned, ended, polls, sleeps int64 }

type publishedCounts struct {
	spawned, ended, polls, sleeps, sources, timers atomic.Int64
	submitted                                      atomic.Int64 // spawned from outside
	ready, busy, delay, delaySamples               atomic.Int64
	queuedBytes, lostBytes                         atomic.Int64
}

func (ex *Executor) publish() {
	p := &ex.published
	update(&p.spawned, ex.counts.spawned)
	update(&p.ended, ex.counts.ended)
	update(&p.polls, ex.counts.polls)
	update(&p.sleeps, ex.counts.sleeps)
	update(&p.sources, int64(ex.reactor.sources()))
	update(&p.timers, int64(ex.wheel.count))
	update(&p.ready, int64(ex.meter.ready))
	update(&p.busy, int64(ex.meter.busy))
	update(&p.delay, int64(ex.meter.delay))
	update(&p.delaySamples, ex.meter.delaysSampled)
}

// update skips the store, which costs far more than the load, if it can.
func update(a *atomic.Int64, v int64) {
	if a.Load() != v {
		a.Store(v)
	}
}

// Stats is safe from any goroutine and does not wake the executor. It is exact
// while the executor sleeps, and otherwise some polls behind.
func (ex *Executor) Stats() Stats {
	p := &ex.published
	ended := p.ended.Load() // first, so that Tasks is never negative
	spawned := p.spawned.Load() + p.submitted.Load()
	stalls, blocked := ex.stall.stats()
	return Stats{
		Tasks: spawned - ended, Spawned: spawned, Polls: p.polls.Load(), Sleeps: p.sleeps.Load(),
		Sources: p.sources.Load(), Timers: p.timers.Load(), Ready: p.ready.Load(),
		QueuedBytes: p.queuedBytes.Load(), LostBytes: p.lostBytes.Load(),
		Busy: time.Duration(p.busy.Load()), Delay: time.Duration(p.delay.Load()), DelaySamples: p.delaySamples.Load(),
		LongestPoll: ex.meter.longestPoll.load(), LongestDelay: ex.meter.longestDelay.load(),
		Stalls: stalls, Blocked: blocked,
	}
}

// WatchTasks returns the executor's exact Stats, and has cx's waker woken when the
// next of its tasks ends.
func (cx *Context) WatchTasks() Stats {
	cx.ex.taskWatchers.Add(cx.Waker())
	cx.ex.publish()
	return cx.ex.Stats()
}

// CountQueued adds to [Stats.QueuedBytes], from any goroutine. Package netio calls it.
func (ex *Executor) CountQueued(bytes int) { ex.published.queuedBytes.Add(int64(bytes)) }

// CountLost adds to [Stats.LostBytes], from any goroutine. Package netio calls it.
func (ex *Executor) CountLost(bytes int) { ex.published.lostBytes.Add(int64(bytes)) }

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
