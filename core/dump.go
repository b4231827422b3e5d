package core

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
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
	for ended := make(chanWaker, 1); h.result.wait(ended); {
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

// A Dump is the result of [DumpTasks].
type Dump struct {
	Groups  []TaskGroup       // forgotten tasks first, then the largest group
	Missing []MissingExecutor // whose tasks are not in Groups
}

// A TaskGroup is the tasks that wait in one place.
type TaskGroup struct {
	// Where has a line for each call and future, the outermost first. What one
	// waits for is indented beneath it.
	Where string
	State TaskState
	Count int
	// The tasks have waited this long since their last poll, to about 50 ms.
	Shortest, Longest time.Duration
	Labeled           []LabeledTask // the longest wait first
}

// A LabeledTask is a task that has called [Context.SetLabel].
type LabeledTask struct {
	Label  string
	Waited time.Duration
}

// A MissingExecutor is one that is blocked, closed or not running.
type MissingExecutor struct {
	Index int // among the arguments of DumpTasks
	Err   error
	Stack string // of the code that blocks it, if any does
}

// A TaskState says what would get a task polled.
type TaskState int

const (
	// TaskForgotten is the state of a task whose last poll returned [ErrPending]
	// and never asked for its waker. Nothing will wake it, unless an earlier poll
	// left the waker somewhere.
	TaskForgotten TaskState = iota
	// TaskWaiting is the state of a task that waits for a wake.
	TaskWaiting
	// TaskReady is the state of a task that has been woken, and is in the queue.
	TaskReady

	taskStates
)

// add counts the tasks of other in g.
func (g *TaskGroup) add(other TaskGroup) {
	if g.Count == 0 || other.Shortest < g.Shortest {
		g.Shortest = other.Shortest
	}
	g.Count += other.Count
	g.Longest = max(g.Longest, other.Longest)
	g.Labeled = append(g.Labeled, other.Labeled...)
}

// mergeGroups joins the groups that several executors have in common, and sorts them.
func mergeGroups(groups []TaskGroup) (merged []TaskGroup) {
	byPlace := func(a, b TaskGroup) int { return cmp.Or(cmp.Compare(a.State, b.State), cmp.Compare(a.Where, b.Where)) }
	slices.SortFunc(groups, byPlace)
	for _, g := range groups {
		if n := len(merged) - 1; n >= 0 && byPlace(merged[n], g) == 0 {
			merged[n].add(g)
		} else {
			merged = append(merged, g)
		}
	}
	for _, g := range merged {
		slices.SortFunc(g.Labeled, func(a, b LabeledTask) int {
			return cmp.Or(cmp.Compare(b.Waited, a.Waited), cmp.Compare(a.Label, b.Label))
		})
	}
	slices.SortStableFunc(merged, func(a, b TaskGroup) int {
		return cmp.Or(cmp.Compare(a.State, b.State), cmp.Compare(b.Count, a.Count))
	})
	return merged
}

// String formats the dump for people.
func (d Dump) String() string {
	total := 0
	paragraphs := []string{""}
	for _, m := range d.Missing {
		paragraphs = append(paragraphs, fmt.Sprintf("executor %d is missing: %v\n%s", m.Index, m.Err, indent(m.Stack)))
	}
	for _, g := range d.Groups {
		total += g.Count
		paragraphs = append(paragraphs, g.String())
	}
	paragraphs[0] = countTasks(total) + " in all\n"
	return strings.Join(paragraphs, "\n")
}

// shownLabels is how many of a group's labels String shows.
const shownLabels = 5

// String formats the group for people.
func (g TaskGroup) String() string {
	waited := roundWait(g.Longest)
	if shortest := roundWait(g.Shortest); shortest != waited {
		waited = shortest + " to " + waited
	}
	text := countTasks(g.Count)
	switch g.State {
	case TaskForgotten:
		text += " forgotten for " + waited + ": the last poll returned ErrPending without taking the waker"
	case TaskWaiting:
		text += " waiting for " + waited
	default:
		text += " ready to run"
	}
	text += "\n" + indent(g.Where)
	var labels []string
	for _, t := range g.Labeled[:min(len(g.Labeled), shownLabels)] {
		labels = append(labels, fmt.Sprintf("%q (%s)", t.Label, roundWait(t.Waited)))
	}
	if more := len(g.Labeled) - len(labels); more > 0 {
		labels = append(labels, fmt.Sprintf("and %d more", more))
	}
	if labels != nil {
		text += indent("labels: " + strings.Join(labels, ", "))
	}
	return text
}

func roundWait(d time.Duration) string {
	if d < time.Second {
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}

func countTasks(n int) string {
	if n == 1 {
		return "1 task"
	}
	return fmt.Sprint(n, " tasks")
}

func indent(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString("    " + strings.TrimSuffix(line, "\n") + "\n")
	}
	return b.String()
}
