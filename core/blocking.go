package core

import (
	"errors"
	"reflect"
	"runtime"
	"sync"
)

// ErrInsideTask is matched by the error of a call that is for goroutines, such as
// [JoinHandle.Wait], when a task makes it. The call has then had no effect. It
// fails even if it need not have waited, so that the mistake shows in the first
// test and not only under load.
var ErrInsideTask = errors.New("rouse: blocking call inside a task")

// CheckBlocking is how a function that blocks begins. On a goroutine it returns
// nil. Inside a task it returns an error that matches [ErrInsideTask], and names
// the call and what to await in its place. It takes time in proportion to the
// depth of the stack.
func CheckBlocking(call, await string) error {
	if !insideTask() {
		return nil
	}
	return &refinedError{"rouse: " + call + " called inside a task, whose executor it would block; await " + await + " instead", ErrInsideTask}
}

// insideTask reports whether the caller runs on an executor. Go has no identity
// for a goroutine, but every task's stack starts in one of two functions.
func insideTask() bool {
	taskRoots.once.Do(func() {
		taskRoots.loop, taskRoots.coroutine = codeOf((*Executor).loop), codeOf((*Co).serve)
	})
	pcs := make([]uintptr, 64)
	for skip, n := 2, len(pcs); n == len(pcs); skip += n {
		n = runtime.Callers(skip, pcs)
		for _, pc := range pcs[:n] {
			if taskRoots.loop.contains(pc) || taskRoots.coroutine.contains(pc) {
				return true
			}
		}
	}
	return false
}

// Both functions have a defer, so neither is inlined into another.
var taskRoots struct {
	once            sync.Once
	loop, coroutine codeRange
}

// A codeRange is where a function's instructions are. Comparing addresses spares
// each check the time and the allocations of looking up its frames' names.
type codeRange struct{ start, end uintptr }

func (r codeRange) contains(pc uintptr) bool { return r.start <= pc && pc < r.end }

func codeOf[F any](function F) codeRange {
	start := funcOf(function).Entry()
	for end := start; ; end++ {
		if f := runtime.FuncForPC(end); f == nil || f.Entry() != start {
			return codeRange{start, end}
		}
	}
}

func funcOf[F any](f F) *runtime.Func { return runtime.FuncForPC(reflect.ValueOf(f).Pointer()) }
