package core

import (
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"runtime"
	"slices"
)

// A Coroutine is a future that runs a function on a stack of its own, so that
// the function can [Await] in straight-line code.
type Coroutine[T any] struct {
	value T
	body  body[T] // never changes
	co    *Co     // set while the body is under way
	ended bool
}

// Async returns a future that calls body when it is first polled. Cancelling
// the future cancels what body awaits, and runs body's defers and no other
// statement; they can tell by [Co.Err]. The body must not hold an OS thread
// locked across an Await.
func Async[T any](body func(co *Co) (T, error)) *Coroutine[T] {
	return &Coroutine[T]{body: valueBody[T](body)}
}

// AsyncVoid is [Async] for a body that returns only an error.
func AsyncVoid(body func(co *Co) error) *Coroutine[Void] {
	return &Coroutine[Void]{body: voidBody(body)}
}

type (
	body[T any]      interface{ call(co *Co) (T, error) }
	valueBody[T any] func(*Co) (T, error)
	voidBody         func(*Co) error
)

func (f valueBody[T]) call(co *Co) (T, error) { return f(co) }
func (f voidBody) call(co *Co) (Void, error)  { return Void{}, f(co) }

func (c *Coroutine[T]) run(co *Co) { c.value, co.err = c.body.call(co) }

var errEnded = errors.New("rouse: coroutine polled after it ended")

// Poll runs the body until it waits or returns.
func (c *Coroutine[T]) Poll(cx *Context) (T, error) {
	var zero T
	co := c.co
	if co == nil {
		if c.ended {
			return zero, errEnded
		}
		co = cx.ex.coroutine()
		co.job = c
	}
	// As if ended, so that Cancel after a panic or Goexit in the body does nothing.
	c.co, c.ended = nil, true
	if waiting := co.step(cx); waiting {
		c.co = co
		return zero, ErrPending
	}
	return c.value, Final(cx.ex.recycle(co))
}

// Cancel unwinds the body, if it is under way.
func (c *Coroutine[T]) Cancel() {
	co := c.co
	c.co, c.ended = nil, true
	if co != nil {
		co.unwind()
	}
}

// TaskName names the body, and where it is declared.
func (c *Coroutine[T]) TaskName() string {
	f := funcOf(c.body)
	file, line := f.FileLine(f.Entry())
	return fmt.Sprintf("%s (%s:%d)", f.Name(), filepath.Base(file), line)
}

// maxIdleCoroutines bounds the stacks that an executor keeps for reuse.
const maxIdleCoroutines = 1024

// A Co is the handle through which the body of a [Coroutine] awaits. Only that
// body, and functions that it calls, may use it.
type Co struct {
	cx        *Context
	job       interface{ run(co *Co) } // nil while idle
	resume    func() (Void, bool)
	stop      func()
	suspend   func(Void) bool
	err       error // what the body returned
	panicked  *PanicError
	active    bool // the body's own code is running
	canceled  bool
	exiting   bool // the cancellation has called Goexit
	inspected bool // Await is resumed to say where it is, not to poll
}

// Context returns the context of the current poll. It is valid until the next
// [Await].
func (co *Co) Context() *Context { return co.cx }

// Err returns [ErrCanceled] while the body is being cancelled, and otherwise
// nil. A defer needs it to tell cancellation from success, since a cancelled
// body does not return and so sets no result.
func (co *Co) Err() error {
	if co.canceled {
		return ErrCanceled
	}
	return nil
}

// Await polls f, suspending the body between polls, and returns its result.
// In a defer that runs because the body was cancelled, it returns
// [ErrCanceled] at once.
//
// If the body is cancelled while it waits in a defer that a panic is running,
// Await returns [ErrCanceled] and the panic goes on. A body that recovers from
// that panic runs as far as its next Await.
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
		if co.inspected {
			report(co, f)
		} else if v, err := f.Poll(co.cx); err != ErrPending {
			finished = true
			return v, err
		}
		co.suspend(Void{})
	}
	co.exit()
	var zero T
	return zero, ErrCanceled
}

// An awaitSite is where a suspended body waits, and for what.
type awaitSite struct {
	future any
	stack  callStack
}

// A callStack has the return addresses of the innermost calls, and then zeros.
type callStack [32]uintptr

// inspect resumes a suspended body for a moment, since only a goroutine itself
// can walk its stack. So an await records nothing for a dump.
func (co *Co) inspect() awaitSite {
	site := &co.cx.ex.awaitSite
	defer func() { co.inspected, *site = false, awaitSite{} }()
	co.inspected = true
	co.resume()
	return *site
}

// report answers inspect. It does little, so that the body's stack does not grow.
func report[F any](co *Co, f F) {
	site := &co.cx.ex.awaitSite
	site.future = f
	runtime.Callers(0, site.stack[:])
}

// exit ends a cancelled body with Goexit, which no recover can stop. It returns
// if the body is on its way out already: Goexit would discard a panic.
func (co *Co) exit() {
	if !co.exiting && !panickingOrExiting() {
		co.exiting = true
		runtime.Goexit()
	}
}

// panickingOrExiting reports whether the caller is inside a deferred call that a
// panic or Goexit made. Only the stack tells: recover answers the deferred
// function alone, and stops the panic.
func panickingOrExiting() bool {
	pcs := make([]uintptr, 32)
	n := runtime.Callers(0, pcs)
	for n == len(pcs) {
		pcs = make([]uintptr, 2*n)
		n = runtime.Callers(0, pcs)
	}
	return slices.ContainsFunc(pcs[:n], func(pc uintptr) bool {
		name := runtime.FuncForPC(pc - 1).Name() // pc is a return address
		return name == "runtime.gopanic" || name == "runtime.Goexit"
	})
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
		} else if co.job != nil && !co.exiting {
			co.panicked = co.cx.ex.describePanic(nil) // the body's own Goexit
		}
	}()
	for more := true; more; more = suspend(Void{}) {
		co.active = true
		co.cx.ex.profile.apply() // the last body's would stay
		co.job.run(co)
		co.active, co.job = false, nil
	}
}

// step runs the body until it waits, which it reports, or returns.
func (co *Co) step(cx *Context) (waiting bool) {
	co.cx = cx
	defer co.rethrow() // resume passes a Goexit on, and a defer may have panicked during it
	co.resume()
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

// rethrow repeats the body's panic or Goexit, if any, on the caller's goroutine.
func (co *Co) rethrow() {
	if co.panicked == nil {
		return
	}
	if co.panicked.Value == nil {
		runtime.Goexit()
	}
	panic(co.panicked.Value)
}
