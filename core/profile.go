package core

import (
	"context"
	"reflect"
	"runtime/pprof"
	"strconv"
	"strings"
	"sync/atomic"
)

// The pprof labels of a task's code.
const (
	executorLabel = "rouse.executor"
	taskLabel     = "rouse.task"
)

var executorsMade atomic.Int64

// WithProfileLabels has CPU profiles carry the label rouse.task, with the
// [TaskName] of the task that was running. It costs a map entry for each task, and
// a look-up for each poll. The label rouse.executor is always there.
func WithProfileLabels() Option {
	return func(ex *Executor) { ex.profile.byTask = map[*Task]context.Context{} }
}

// profileLabels are set before each poll. They belong to a goroutine, so those that
// one task sets would otherwise stay for the next.
type profileLabels struct {
	id       string
	executor context.Context
	current  context.Context
	byTask   map[*Task]context.Context // nil without WithProfileLabels
}

func (p *profileLabels) init() {
	p.id = strconv.FormatInt(executorsMade.Add(1), 10)
	p.executor = pprof.WithLabels(context.Background(), pprof.Labels(executorLabel, p.id))
	p.current = p.executor
}

// choose makes t's labels the current ones.
func (p *profileLabels) choose(t *Task) {
	if p.current = p.byTask[t]; p.current == nil {
		p.current = pprof.WithLabels(p.executor, pprof.Labels(taskLabel, t.body.name()))
		p.byTask[t] = p.current
	}
}

// apply gives the calling goroutine the current labels.
func (p *profileLabels) apply() { pprof.SetGoroutineLabels(p.current) }

// blockedStack returns the stack of the code that ex is running. It is safe from
// any goroutine. Unlike runtime.Stack, a profile does not stop the world for long.
func (ex *Executor) blockedStack() string {
	var profile, found strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&profile, 1) // a Builder does not fail
	loop, body := funcOf((*Executor).loop).Name()+"+", funcOf((*Co).serve).Name()+"+"
	for record := range strings.SplitSeq(profile.String(), "\n\n") {
		// A task may have replaced the labels, so a record with none could be ours.
		ours := strings.Contains(record, `"`+executorLabel+`":"`+ex.profile.id+`"`) || !strings.Contains(record, executorLabel)
		if stack := framesOf(record); ours && (strings.Contains(record, loop) || strings.Contains(record, body)) && !switchedAway(stack) {
			found.WriteString(stack)
		}
	}
	return found.String()
}

// framesOf turns a record's lines "# PC FUNCTION+OFFSET FILE:LINE" into those of a traceback.
func framesOf(record string) string {
	var frames strings.Builder
	for line := range strings.Lines(record) {
		if fields := strings.FieldsFunc(line, func(r rune) bool { return r == '\t' }); len(fields) == 4 && fields[0] == "#" {
			function, _, _ := strings.Cut(fields[2], "+0x")
			frames.WriteString(function + "\n\t" + strings.TrimSpace(fields[3]) + "\n")
		}
	}
	return frames.String()
}

// switchedAway reports whether a stack is that of a suspended coroutine, or of a loop
// that is running one.
func switchedAway(stack string) bool {
	lines := strings.SplitN(stack, "\n", 4)
	return len(lines) == 4 && strings.HasPrefix(lines[0], "iter.Pull") && strings.HasPrefix(lines[2], corePackage)
}

var corePackage = reflect.TypeFor[Executor]().PkgPath() + "."
