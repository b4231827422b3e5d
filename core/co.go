package core

import (
	"iter"
	"runtime"
)

// maxIdleCoroutines bounds the stacks that an executor keeps for reuse.
const maxIdleCoroutines = 1024

// A Co is the handle through which the body of a [Coroutine] awaits. Only that
// body, and functions that it calls, may use it.
type Co struct {
	cx       *Context
	job      interface{ run(co *Co) } // nil while idle
	resume   func() (Void, bool)
	stop     func()
	suspend  func(Void) bool
	err      error // what the body returned
	panicked *PanicError
	active   bool // the body's own code is running
	canceled bool
}

// Context returns the context of the current poll. It is valid until the next
// [Await].
func (co *Co) Context() *Context { return co.cx }

// Await polls f, suspending the body between polls, and returns its result.
// In a defer that runs because the body was cancelled, it returns
// [ErrCanceled] at once.
func Await[T any, F Future[T]](co *Co, f F) (T, error) {
	if !co.active {
		panic("rouse: Await was given the co of another body, or of one that has ended")
	}
	finished := false
	co.active = false
	defer func() {
		co.active = true
		if !finished {
			Cancel(f)
		}
	}()
	for !co.canceled {
		if v, err := f.Poll(co.cx); err != ErrPending {
			finished = true
			return v, err
		}
		if !co.suspend(Void{}) {
			runtime.Goexit() // unlike a panic, no recover can stop it
		}
	}
	var zero T
	return zero, ErrCanceled
}

// Do is [Await] without the value.
func Do[T any, F Future[T]](co *Co, f F) error {
	_, err := Await(co, f)
	return err
}

// coroutine returns an idle coroutine. A new one costs several times a spawn.
func (ex *Executor) coroutine() *Co {
	if n := len(ex.idleCos) - 1; n >= 0 {
		co := ex.idleCos[n]
		ex.idleCos[n], ex.idleCos = nil, ex.idleCos[:n]
		return co
	}
	co := new(Co)
	co.resume, co.stop = iter.Pull(co.serve)
	return co
}

func (ex *Executor) releaseCoroutines() {
	for _, co := range ex.idleCos {
		co.stop()
	}
	ex.idleCos = nil
}

// serve runs one body after another, on the coroutine's stack.
func (co *Co) serve(suspend func(Void) bool) {
	co.suspend = suspend
	defer func() {
		co.active = false
		if value := recover(); value != nil {
			co.panicked = co.cx.ex.describePanic(value)
		} else if co.job != nil && !co.canceled {
			_ = co.cx.ex.describePanic(nil) // iter.Pull passes the Goexit on
		}
	}()
	for more := true; more; more = suspend(Void{}) {
		co.active = true
		co.job.run(co)
		co.active, co.job = false, nil
	}
}

// step runs the body until it waits, which it reports, or returns.
func (co *Co) step(cx *Context) (waiting bool) {
	co.cx = cx
	co.resume()
	co.rethrow()
	return co.job != nil
}

// recycle returns the error of co's body, which has returned.
func (ex *Executor) recycle(co *Co) error {
	err := co.err
	co.cx, co.err = nil, nil
	if len(ex.idleCos) < maxIdleCoroutines {
		ex.idleCos = append(ex.idleCos, co)
	} else {
		co.stop()
	}
	return err
}

// unwind ends a suspended body. Its Goexit spreads to the caller of stop, so a
// spare goroutine makes that call.
func (co *Co) unwind() {
	co.canceled, co.cx = true, &co.cx.ex.cx
	unwound := make(chan struct{})
	go func() {
		defer close(unwound)
		co.stop()
	}()
	<-unwound
	co.rethrow()
}

func (co *Co) rethrow() {
	if co.panicked != nil {
		panic(co.panicked.Value)
	}
}
