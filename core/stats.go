package core

import "sync/atomic"

// Stats is a view of an executor. Its fields suit expvar and encoding/json.
type Stats struct {
	Tasks   int64 // spawned and not ended
	Spawned int64 // since the executor was made, as are Polls and Sleeps
	Polls   int64
	Sleeps  int64 // times that no task was ready
	Sources int64 // descriptors with the reactor
	Timers  int64 // pending, deadlines included
	// LostBytes counts output that a write had accepted and that was then given up.
	LostBytes int64
}

// counts are the executor's own, so that counting costs no atomic operation.
type counts struct{ spawned, ended, polls, sleeps int64 }

type publishedCounts struct {
	spawned, ended, polls, sleeps, sources, timers atomic.Int64
	submitted                                      atomic.Int64 // spawned from outside
	lostBytes                                      atomic.Int64
}

func (ex *Executor) publish() {
	p := &ex.published
	update(&p.spawned, ex.counts.spawned)
	update(&p.ended, ex.counts.ended)
	update(&p.polls, ex.counts.polls)
	update(&p.sleeps, ex.counts.sleeps)
	update(&p.sources, int64(ex.reactor.sources()))
	update(&p.timers, int64(ex.wheel.count))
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
	return Stats{spawned - ended, spawned, p.polls.Load(), p.sleeps.Load(), p.sources.Load(), p.timers.Load(), p.lostBytes.Load()}
}

// WatchTasks returns the executor's exact Stats, and has cx's waker woken when the
// next of its tasks ends.
func (cx *Context) WatchTasks() Stats {
	cx.ex.taskWatchers.Add(cx.Waker())
	cx.ex.publish()
	return cx.ex.Stats()
}

// CountLost adds to [Stats.LostBytes], from any goroutine. Package netio calls it.
func (ex *Executor) CountLost(bytes int) { ex.published.lostBytes.Add(int64(bytes)) }
