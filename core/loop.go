package core

import (
	"fmt"
	"slices"
	"time"
)

// drive runs the loop until every task is done. The loop has a goroutine of its
// own for two reasons: a task's Goexit cannot be recovered, and coroutines must
// not be resumed from a thread that the caller may have locked.
func (ex *Executor) drive() {
	ex.pacer.start(now())
	for finished := make(chan bool); ; {
		go ex.loop(finished)
		if <-finished {
			break
		}
	}
	ex.meter.ran(ex.pacer.clock, now())
	ex.draining, ex.meter.ready = nil, 0
	ex.ready, ex.cx.waker = taskQueue{}, nil
	ex.pacer.yielder.close()
	ex.stall.stop()
	ex.publish()
}

// loop sends true when every task is done, or false when a task has brought the
// goroutine down. One defer here spares every poll its own.
func (ex *Executor) loop(finished chan<- bool) {
	ok := false
	defer func() {
		if !ok {
			ex.recordFault(recover())
		}
		finished <- ok
	}()

	ex.stall.resume(ex)
	ex.settleFault()
	for {
		ex.runRound()
		if ex.hasRemoteWork() {
			ex.takeRemoteWork()
		}
		if ex.ready.empty() {
			if len(ex.live) == 0 {
				break
			}
			ex.sleep()
		} else if ex.pacer.overdue {
			before := ex.pacer.clock
			ex.checkEvents(0)
			ex.meter.ran(before, ex.pacer.clock)
		}
		ex.round, ex.meter.ready = ex.ready.head, ex.ready.len
		ex.ready.head, ex.ready.len = nil, 0
	}
	ex.releaseCoroutines()
	ok = true
}

// runRound polls in its own frame: after a coroutine's switch of stacks, each
// return on the way back here is a mispredicted branch.
func (ex *Executor) runRound() {
	for ex.round != nil {
		t := ex.round
		ex.round, t.next = t.next, nil
		ex.stall.current.Store(t)
		if t == ex.meter.sample {
			ex.meter.endSample()
		}
		state := t.dequeue()
		if state&done != 0 {
			continue
		}
		ex.task, ex.cx.waker, ex.wakerTaken = t, t, 0
		ex.renewBudget()
		ex.counts.polls++
		if ex.profile.byTask != nil {
			ex.profile.choose(t)
		}
		ex.profile.apply()
		if ex.rechecking = state&rechecks != 0; state&(rechecks|reminded) != 0 {
			ex.resetRecheck(t)
		}
		switch {
		case ex.draining != nil:
			ex.cancel(t, ex.draining)
		case state&aborted != 0:
			ex.cancel(t, ErrCanceled)
		default:
			t.body.poll(&ex.cx)
		}
		if len(ex.deferred) > 0 {
			ex.runDeferred()
		}
		ex.task = nil
		if ex.pacer.countdown--; ex.pacer.countdown <= 0 {
			ex.pace()
		}
	}
}

// cancel ends t with err. If Cancel panics, the restarted loop comes back here.
func (ex *Executor) cancel(t *Task, err error) {
	if ex.fault.canceling != t {
		ex.fault.canceling = t
		t.body.cancel()
	}
	ex.fault.canceling = nil
	t.body.fail(&ex.cx, err)
}

func (ex *Executor) runDeferred() {
	for i := 0; i < len(ex.deferred); i++ {
		// Nil marks what has run, for a loop that restarts after a panic.
		if d := ex.deferred[i]; d != nil {
			ex.deferred[i] = nil
			ex.renewBudget()
			d.RunDeferred(&ex.cx)
		}
	}
	ex.deferred, ex.heldBack = ex.deferred[:0], 0
}

// hasRemoteWork reports whether another goroutine has left work for the loop.
func (ex *Executor) hasRemoteWork() bool {
	return !ex.inbox.empty() || ex.reactor.hasPosts.Load() || ex.closing.Load() && ex.draining != ErrClosed
}

func (ex *Executor) takeRemoteWork() {
	for t := ex.inbox.take(); t != nil; {
		next := t.next
		t.next = nil
		ex.ready.push(t)
		t = next
	}
	ex.reactor.readPosts()
	if ex.closing.Load() && ex.draining != ErrClosed {
		ex.drain(ErrClosed)
	}
}

// sleep waits for a timer, a descriptor or another goroutine.
func (ex *Executor) sleep() {
	before := now()
	ex.meter.ran(ex.pacer.clock, before)
	ex.meter.ready = 0
	ex.counts.sleeps++
	ex.publish()
	ex.stall.pause()
	ex.ready.tail, ex.cx.waker = nil, nil // or an ended task's result stays alive

	timeout := ex.wheel.untilNext(before)
	ex.sleeping.Store(true)
	if ex.hasRemoteWork() {
		timeout = 0
	}
	events := ex.checkEvents(timeout)
	ex.pacer.waited(before, events)
	ex.stall.resume(ex)
}

// checkEvents queues the tasks whose descriptors or timers are ready, and returns the
// number of events.
func (ex *Executor) checkEvents(timeout time.Duration) int {
	events := ex.pollEvents(timeout)
	t := now()
	// A timer must not overtake an event that has come but did not fit the batch.
	for n, most := events, ex.reactor.sources(); n == eventBatch && events < most && ex.wheel.untilNext(t) == 0; {
		n = ex.pollEvents(0)
		events += n
	}
	ex.pacer.checkedEvents(t)
	ex.wheel.advance(t, &ex.cx)
	if ex.hasRemoteWork() {
		ex.takeRemoteWork()
	}
	ex.meter.startSample(&ex.ready, t)
	return events
}

func (ex *Executor) pollEvents(timeout time.Duration) int {
	events, err := ex.reactor.wait(timeout)
	ex.sleeping.Store(false)
	if err != nil && ex.draining == nil {
		ex.Logger().Error("rouse: poller failed; cancelling every task", "error", err)
		ex.drain(fmt.Errorf("rouse: poller failed: %w", err))
	}
	ex.reactor.dispatch(events)
	return len(events)
}

// drain has every task cancelled with err, those spawned from now on too.
func (ex *Executor) drain(err error) {
	ex.draining = err
	ex.cx.WakeAll()
}

// addLive records a task that waits, so that drain can find it. Until then it is
// in a queue, and many tasks end without ever waiting.
func (ex *Executor) addLive(t *Task) {
	if t.slot == 0 {
		ex.live, ex.lastPolls = append(ex.live, t), append(ex.lastPolls, 0)
		t.slot = uint32(len(ex.live))
	}
	ex.lastPolls[t.slot-1] = lastPollAt(ex.pacer.clock) | ex.wakerTaken
}

// taskEnded counts t, which has ended with err.
func (ex *Executor) taskEnded(t *Task, err error) {
	ex.counts.ended++
	if ex.rechecking {
		ex.resetRecheck(t)
		ex.rechecking = false
	}
	ex.taskWatchers.Wake(&ex.cx)
	if ex.profile.byTask != nil {
		delete(ex.profile.byTask, t)
	}
	if t.slot != 0 {
		ex.removeLive(t)
	}
	if ex.labels != nil {
		ex.removeLabel(t)
	}
	if t == ex.main && err != nil && ex.draining == nil {
		ex.drain(ErrCanceled)
	}
}

func (ex *Executor) removeLive(t *Task) {
	n := len(ex.live) - 1
	last := ex.live[n]
	last.slot = t.slot
	ex.live[t.slot-1], ex.live[n] = last, nil
	ex.lastPolls[t.slot-1] = ex.lastPolls[n]
	ex.live, ex.lastPolls = ex.live[:n], ex.lastPolls[:n]
	if cap(ex.live) > keptCapacity && n < cap(ex.live)/8 {
		ex.live = slices.Clone(ex.live[:2*n+1])[:n]
		ex.lastPolls = slices.Clone(ex.lastPolls)
	}
}

// keptCapacity is the size up to which a table keeps its room after a burst.
const keptCapacity = 4096
