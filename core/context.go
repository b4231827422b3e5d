package core

// pollBudget is how many operations a task may complete in one poll.
const pollBudget = 128

// A Context is a future's link to the task that polls it. It is valid only
// during the call that it was passed to, on that goroutine.
type Context struct {
	ex    *Executor
	waker Waker
}

// Waker returns the waker to keep when returning [ErrPending].
func (cx *Context) Waker() Waker { return cx.waker }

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

// Spend takes one operation from the task's budget for this poll, so that a
// resource that is always ready cannot keep other tasks waiting. If it reports
// false, the task has been woken and the caller returns [ErrPending].
//
// A future that polls several others starts with a different one after a poll
// in which the budget ran out, or the first could starve the rest.
func (cx *Context) Spend() bool {
	ex := cx.ex
	ex.budget--
	return ex.budget >= 0 || cx.overspent()
}

//go:noinline // so that Spend can be
func (cx *Context) overspent() bool {
	cx.ex.pacer.countdown = 0 // a long poll: look at the clock after it
	cx.Wake(cx.waker)
	return false
}

// Exhausted reports whether the next [Context.Spend] would fail.
func (cx *Context) Exhausted() bool { return cx.ex.budget <= 0 }

// Deferred is work for the end of a poll; see [Context.Defer].
type Deferred interface {
	RunDeferred(cx *Context)
}

// Defer runs d, with a fresh budget, when the current task next waits or ends.
// It lets a buffer collect the writes of one poll into one system call.
func (cx *Context) Defer(d Deferred) { cx.ex.deferred = append(cx.ex.deferred, d) }
