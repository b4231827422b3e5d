package core

// A Context is a future's link to the task that polls it. It is valid only
// during the call that it was passed to, on that goroutine.
type Context struct {
	ex    *Executor
	waker Waker
}

// Waker returns the waker to keep when returning [ErrPending].
func (cx *Context) Waker() Waker {
	cx.ex.wakerTaken = tookWaker // a dump points out a task that waits without it
	return cx.waker
}

// Task returns the task that is being polled. Unlike the waker, it is the same
// for every future inside that task.
func (cx *Context) Task() *Task {
	cx.ex.wakerTaken = tookWaker // a task is a waker too
	return cx.ex.task
}

// Executor returns the executor that is polling.
func (cx *Context) Executor() *Executor { return cx.ex }

// WithWaker returns a context whose waker is w, which must forward to cx's.
// Storing *cx.WithWaker(w) in a field allocates nothing.
func (cx *Context) WithWaker(w Waker) *Context { return &Context{cx.ex, w} }

// Wake is w.Wake(), but cheaper when w is a task of the same executor.
func (cx *Context) Wake(w Waker) {
	if t, ok := w.(*Task); ok && t.ex == cx.ex {
		t.wakeLocal()
	} else {
		w.Wake()
	}
}

// WakeAll wakes every task of the executor. News that all of them wait for, such
// as a shutdown, then needs no list of wakers.
func (cx *Context) WakeAll() {
	for _, t := range cx.ex.live {
		t.wakeLocal()
	}
}

// Deferred is work for the end of a poll; see [Context.Defer].
type Deferred interface {
	RunDeferred(cx *Context)
}

// Defer runs d, with a fresh budget, when the current task next waits or ends.
// It lets a buffer collect the writes of one poll into one system call.
func (cx *Context) Defer(d Deferred) { cx.ex.deferred = append(cx.ex.deferred, d) }

// maxHeldBack bounds the memory that one poll keeps for its deferred work.
const maxHeldBack = 1 << 20

// HoldBack reports whether n more bytes may wait for the end of this poll, and
// counts them if so. The caller then calls Defer; otherwise it does the work now.
func (cx *Context) HoldBack(n int) bool {
	if cx.ex.heldBack+n > maxHeldBack {
		return false
	}
	cx.ex.heldBack += n
	return true
}

// NoWaitContext returns a context whose waker does nothing. It lets a method
// that is given none, such as Close, make a call that does not wait. While ex runs,
// only its tasks may use it, except that any goroutine may call Executor and SpendBytes.
func (ex *Executor) NoWaitContext() *Context { return &Context{ex, chanWaker(nil)} }
