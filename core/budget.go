package core

// A task's budget for one poll. Operations and I/O are counted apart, so a task
// that writes each message that it receives keeps up with one that only sends:
// for each operation there is room for a select, a system call and 4 KB of data.
const (
	pollBudget = 128                   // operations
	byteBudget = pollBudget * 10 << 10 // of I/O

	callCost    = byteBudget / 4096 // in bytes, of any work in a buffer
	syscallCost = 4 << 10           // in bytes
)

func (ex *Executor) renewBudget() { ex.budget, ex.bytesSpent, ex.lastTry = pollBudget, 0, false }

// Proceed reports whether the task has budget left in this poll. If not, the
// task has been woken, and the caller returns [ErrPending]. That keeps a resource
// that is always ready from holding up other tasks.
//
// A future calls Proceed before it tries, and Spend or SpendBytes once it has a
// result, so that waiting is free. One that polls several others starts with a
// different one after the budget ran out, or the first could starve the rest.
func (cx *Context) Proceed() bool { return cx.ex.budget > 0 || cx.overspent() }

// Spend is Proceed, and also counts one operation of the 128 that a poll has.
func (cx *Context) Spend() bool {
	ex := cx.ex
	ex.budget--
	return ex.budget >= 0 || cx.overspent()
}

// SpendBytes counts I/O on n bytes, of the 1,280 KB that a poll has. Each call
// counts for 320 bytes more. On an [Executor.NoWaitContext] it does nothing.
func (cx *Context) SpendBytes(n int) {
	if _, noWait := cx.waker.(chanWaker); noWait {
		return
	}
	ex := cx.ex
	if ex.bytesSpent += min(n, byteBudget) + callCost; ex.bytesSpent >= byteBudget {
		ex.budget, ex.bytesSpent = 0, byteBudget
	}
}

// Exhausted reports whether Proceed would fail, and wakes nobody.
func (cx *Context) Exhausted() bool { return cx.ex.budget <= 0 }

//go:noinline // so that its callers can be
func (cx *Context) overspent() bool {
	cx.ex.pacer.countdown = 0 // a long poll: look at the clock after it
	cx.Wake(cx.waker)
	return false
}

// LastTry polls f for a caller that gives up on it if it is still pending, as a
// timeout does. Nothing that has already happened is missed: f has a budget of
// its own, and a descriptor is tried whatever the poller has reported so far.
func LastTry[T any, F Future[T]](cx *Context, f F) (T, error) {
	ex := cx.ex
	budget, bytesSpent, nested := ex.budget, ex.bytesSpent, ex.lastTry
	defer func() { ex.budget, ex.bytesSpent, ex.lastTry = budget, bytesSpent, nested }()
	ex.budget, ex.bytesSpent, ex.lastTry = pollBudget, 0, true
	return f.Poll(cx)
}

// InLastTry reports whether the poll is inside [LastTry]. A future with several
// children then gives each its own LastTry, whether or not it was woken.
func (cx *Context) InLastTry() bool { return cx.ex.lastTry }

// Yield returns a future that lets the other ready tasks run once. It takes the
// context so that it needs no state of its own: it is pending in the poll that
// made it, and finished in any later one.
func Yield(cx *Context) YieldFuture { return YieldFuture{cx.ex.counts.polls} }

// YieldFuture is the future of [Yield].
type YieldFuture struct{ poll int64 }

// Poll implements [Future].
func (y YieldFuture) Poll(cx *Context) (Void, error) {
	if y.poll != cx.ex.counts.polls {
		return Void{}, nil
	}
	cx.Wake(cx.waker)
	return Void{}, ErrPending
}
