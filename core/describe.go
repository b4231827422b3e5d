package core

import (
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
	"time"
)

// A Describer is a future that says what it waits for, in [DumpTasks]. The
// futures of rouse and of asyncgen all do. Any other appears as its [TaskName].
type Describer interface {
	// Describe adds lines with [Description.Add], and passes the call on to the
	// futures that it waits for with [Describe]. It runs on the future's executor,
	// between polls or before the first, and changes nothing.
	Describe(d *Description)
}

// A Description is the text that says where one task waits. Tasks with the same
// text are counted together, so it should not hold addresses or times.
type Description struct {
	ex    *Executor
	calls map[callStack][]string // of the coroutines seen so far, since most wait alike
	text  []byte
	depth int
	lines int
}

// maxLines bounds the work for one task, however deep or wide its futures are.
const maxLines = 64

// Add adds a line. What the future describes after it is indented beneath it.
func (d *Description) Add(line string) {
	if d.lines++; d.lines > maxLines {
		return
	}
	if d.lines == maxLines {
		line = "(the rest is left out)"
	}
	for range d.depth {
		d.text = append(d.text, "  "...)
	}
	d.text = append(append(d.text, line...), '\n')
	d.depth++
}

// Describe calls f's Describe method or, if it has none, adds its [TaskName].
func Describe[F any](d *Description, f F) {
	if d.lines >= maxLines {
		return
	}
	depth := d.depth
	if describer, ok := any(f).(Describer); ok {
		describer.Describe(d)
	} else {
		d.Add(TaskName(f))
	}
	d.depth = depth
}

// of describes t. The text is valid until the next call.
func (d *Description) of(t *Task) (text []byte) {
	d.text, d.depth, d.lines = d.text[:0], 0, 0
	defer func() {
		if value := recover(); value != nil { // one faulty method must not cost the whole dump
			d.Add(fmt.Sprintf("(Describe panicked: %v)", value))
		}
		text = d.text
	}()
	if t.body.describe(d); d.lines == 0 {
		d.Add(t.body.name())
	}
	return
}

// place formats a place in the source as asyncgen does, without directories.
func place(function, file string, line int) string {
	return fmt.Sprintf("%s (%s:%d)", path.Base(function), path.Base(file), line)
}

// Describe implements [Describer].
func (t *Timer) Describe(d *Description) { d.Add("a timer") }

// Describe implements [Describer].
func (f TickFuture) Describe(d *Description) { d.Add("the tick of an Interval") }

// Describe implements [Describer].
func (y YieldFuture) Describe(d *Description) { d.Add("its turn, after Yield") }

// Describe implements [Describer].
func (s *Shared[T]) Describe(d *Description) { d.Add("the result of a Shared") }

// Describe implements [Describer].
func (h *JoinHandle[T]) Describe(d *Description) {
	if t := h.task; t.ex == d.ex && !t.Done() { // otherwise its future may be gone
		d.Add("the end of the task " + t.body.name())
	} else {
		d.Add("the end of a task")
	}
}

// Describe names the function, and where it is declared.
func (f PollFunc[T]) Describe(d *Description) {
	fn := funcOf(f)
	file, line := fn.FileLine(fn.Entry())
	d.Add(place(fn.Name(), file, line))
}

// Describe gives the calls on the body's stack, and what the last one awaits.
func (c *Coroutine[T]) Describe(d *Description) {
	if c.co == nil {
		d.Add(path.Base(funcOf(c.body).Name()) + ", not under way")
		return
	}
	at := c.co.inspect()
	if d.calls[at.stack] == nil {
		d.calls[at.stack] = at.stack.places()
	}
	for _, call := range d.calls[at.stack] {
		d.Add(call)
	}
	Describe(d, at.future)
}

// places returns the user's calls, the outermost first.
func (s callStack) places() (calls []string) {
	pcs := slices.DeleteFunc(s[:], func(pc uintptr) bool { return pc == 0 })
	for frames, more := runtime.CallersFrames(pcs), true; more; {
		var f runtime.Frame
		if f, more = frames.Next(); !isPlumbing(f.Function) {
			calls = append(calls, place(f.Function, f.File, f.Line))
		}
	}
	slices.Reverse(calls)
	return calls
}

// isPlumbing reports whether a function is one of those that every body's stack
// begins and ends with.
func isPlumbing(function string) bool {
	for _, prefix := range []string{corePackage, "iter.", "runtime."} {
		if strings.HasPrefix(function, prefix) {
			return true
		}
	}
	return false
}

// A lastPoll is what a dump needs to know of a waiting task's latest poll: when
// it was, and whether it took the waker. It is four bytes in a table beside
// Executor.live, since a field would move many tasks up a size class.
type lastPoll uint32

const (
	tookWaker lastPoll = 1 // the lowest bit; the others are the time
	// The time counts in steps of 34 ms, and wraps around after two years.
	lastPollShift = 24
)

func lastPollAt(t instant) lastPoll { return lastPoll(t>>lastPollShift) &^ tookWaker }

func (p lastPoll) age(now instant) time.Duration {
	return time.Duration(lastPollAt(now)-p&^tookWaker) << lastPollShift
}

// SetLabel gives the current task a label, such as a user's name or a peer's
// address, which [DumpTasks] shows. It replaces an earlier one, and the
// empty label removes it. Only a task that has a label pays for it.
func (cx *Context) SetLabel(label string) {
	switch ex := cx.ex; {
	case ex.task == nil || ex.task.Done(): // NoWaitContext, or deferred work
	case label == "":
		ex.removeLabel(ex.task)
	case ex.labels == nil:
		ex.labels = map[*Task]string{ex.task: label}
	default:
		ex.labels[ex.task] = label
	}
}

func (ex *Executor) removeLabel(t *Task) {
	if delete(ex.labels, t); len(ex.labels) == 0 {
		ex.labels = nil // a map never shrinks
	}
}
