package core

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
