package future

import "github.com/rouse-rt/rouse/core"

// Map returns a future for fn applied to f's value. If f fails, fn is not
// called. Cancelling the future cancels f.
func Map[T, U any, F core.Future[T]](f F, fn func(T) (U, error)) core.Future[U] {
	return &mapped[T, U, F]{child[T, F]{f: f}, fn}
}

type mapped[T, U any, F core.Future[T]] struct {
	source child[T, F]
	fn     func(T) (U, error)
}

func (m *mapped[T, U, F]) Poll(cx *core.Context) (u U, err error) {
	v, err := m.source.poll(cx)
	if err != nil {
		return u, err
	}
	u, err = m.fn(v)
	return u, core.Final(err)
}

func (m *mapped[T, U, F]) Cancel() { m.source.cancel() }

func (m *mapped[T, U, F]) TaskName() string { return m.source.name() + " then " + funcName(m.fn) }

// Then returns a future that awaits f, and then the future that next makes of
// f's value. If f fails, next is not called. Cancelling the future cancels
// whichever of the two is under way. A loop may be written by having next return
// another Then; its rounds take no stack.
func Then[T, U any, F core.Future[T], G core.Future[U]](f F, next func(T) G) core.Future[U] {
	return &chain[T, U, F, G]{child[T, F]{f: f}, next, child[U, core.Future[U]]{over: true}}
}

type chain[T, U any, F core.Future[T], G core.Future[U]] struct {
	first  child[T, F]
	next   func(T) G
	second child[U, core.Future[U]] // counts as over until it is made
}

// A link is a chain of any first type.
type link[U any] interface {
	// advance finishes the first future, and gives up the one that follows.
	advance(cx *core.Context) (core.Future[U], error)
}

func (c *chain[T, U, F, G]) advance(cx *core.Context) (core.Future[U], error) {
	if !c.second.over { // it was polled before it came here
		c.second.over = true
		return c.second.f, nil
	}
	v, err := c.first.poll(cx)
	if err != nil {
		return nil, err
	}
	return c.next(v), nil
}

func (c *chain[T, U, F, G]) Poll(cx *core.Context) (u U, err error) {
	l, ok := link[U](c), !c.first.over
	if !ok && !c.second.over {
		l, ok = c.second.f.(link[U])
	}
	// A chain that follows is replaced by what follows it.
	for ; ok; l, ok = c.second.f.(link[U]) {
		if !cx.Proceed() {
			return u, core.ErrPending
		}
		following, err := l.advance(cx)
		if err != nil {
			c.second.over = c.second.over || err != core.ErrPending
			return u, err
		}
		c.second = child[U, core.Future[U]]{f: following}
		cx.SpendBytes(0)
	}
	return c.second.poll(cx)
}

func (c *chain[T, U, F, G]) Cancel() {
	c.first.cancel()
	c.second.cancel()
}

func (c *chain[T, U, F, G]) Discard(u U) { c.second.discard(u) }

func (c *chain[T, U, F, G]) retain() { c.second.retain() }

func (c *chain[T, U, F, G]) TaskName() string { return c.first.name() + " then " + funcName(c.next) }
