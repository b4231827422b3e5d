package core

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// dumpPatience is how long an executor may leave a dump unpolled.
	dumpPatience = time.Second

	// A poll of a dump lasts a tenth of the time since its last one, within these
	// bounds. So it ends soon even if every round of polls is slow.
	dumpShare    = 10
	minDumpSlice = 500 * time.Microsecond
	maxDumpSlice = 10 * time.Millisecond
)

var (
	errNotRunning = errors.New("rouse: executor is not running")
	errNoAnswer   = errors.New("rouse: executor has not answered for a second")
)

// DumpTasks says where the tasks of the executors wait. Each executor describes
// its own in short slices between other polls, so the dump is not of one instant.
// An executor that gives no slice for a second is reported with the stack of the
// code that blocks it.
//
// DumpTasks blocks: it is for goroutines, and in a task every executor is missing
// with [ErrInsideTask].
func DumpTasks(executors ...*Executor) Dump {
	misuse := CheckBlocking("DumpTasks", "future.Blocking around it")
	groups, errs := make([][]TaskGroup, len(executors)), make([]error, len(executors))
	stacks := make([]string, len(executors))
	var wg sync.WaitGroup
	for i, ex := range executors {
		if errs[i] = misuse; misuse != nil {
			continue
		}
		wg.Go(func() {
			if groups[i], errs[i] = ex.dump(); errs[i] == errNoAnswer {
				stacks[i] = ex.blockedStack()
			}
		})
	}
	wg.Wait()

	dump := Dump{Groups: mergeGroups(slices.Concat(groups...))}
	for i, err := range errs {
		if err != nil {
			dump.Missing = append(dump.Missing, MissingExecutor{i, err, stacks[i]})
		}
	}
	return dump
}

// dump runs a dumper on ex, and waits for as long as it makes progress.
func (ex *Executor) dump() ([]TaskGroup, error) {
	ex.mu.Lock()
	running := ex.running
	ex.mu.Unlock()
	if !running {
		return nil, errNotRunning
	}
	d := &dumper{index: map[string]*[taskStates]TaskGroup{}}
	h := Spawn(ex, d)
	patience := time.NewTicker(dumpPatience)
	defer patience.Stop()
	for ended := make(bell, 1); h.result.wait(ended); {
		polls := d.polls.Load()
		select {
		case <-ended:
		case <-patience.C:
			if d.polls.Load() == polls {
				h.Abort()
				return nil, errNoAnswer
			}
		}
	}
	return h.Wait()
}

// A dumper is the task that describes the others. Those spawned before it have been
// polled before it, and so are in Executor.live unless they have ended.
type dumper struct {
	polls       atomic.Int64 // the only field that the waiting goroutine reads
	left        []*Task
	paused      instant // when the last poll ended
	description Description
	index       map[string]*[taskStates]TaskGroup // by their Where
}

func (d *dumper) Poll(cx *Context) ([]TaskGroup, error) {
	ex, start := cx.ex, now()
	if d.polls.Add(1) == 1 {
		d.left, d.paused = slices.Clone(ex.live), start
		d.description = Description{ex: ex, calls: map[callStack][]string{}}
	}
	end := start.add(min(max(time.Duration(start-d.paused)/dumpShare, minDumpSlice), maxDumpSlice))
	for ; len(d.left) > 0; d.left = d.left[1:] {
		if d.paused = now(); d.paused > end {
			ex.pacer.countdown = 0 // a long poll: look at the clock after it
			cx.Wake(cx.waker)
			return nil, ErrPending
		}
		if t := d.left[0]; !t.Done() {
			d.count(t)
		}
	}
	var groups []TaskGroup
	for _, byState := range d.index {
		groups = append(groups, byState[:]...)
	}
	return slices.DeleteFunc(groups, func(g TaskGroup) bool { return g.Count == 0 }), nil
}

func (d *dumper) count(t *Task) {
	last := t.ex.lastPolls[t.slot-1]
	state, waited := TaskWaiting, last.age(now())
	switch {
	case t.state.Load()&unqueued == 0:
		state, waited = TaskReady, 0
	case last&tookWaker == 0:
		state = TaskForgotten
	}
	where := d.description.of(t)
	byState := d.index[string(where)]
	if byState == nil {
		byState = new([taskStates]TaskGroup)
		text := string(where)
		for state := range taskStates {
			byState[state] = TaskGroup{Where: text, State: state}
		}
		d.index[text] = byState
	}
	one := TaskGroup{Count: 1, Shortest: waited, Longest: waited}
	if label, ok := t.ex.labels[t]; ok {
		one.Labeled = []LabeledTask{{label, waited}}
	}
	byState[state].add(one)
}

func (d *dumper) Describe(description *Description) { description.Add("another task dump") }
