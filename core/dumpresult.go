package core

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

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
