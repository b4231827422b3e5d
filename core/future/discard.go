package future

import "github.com/rouse-rt/rouse/core"

// OnDiscard returns f with a function that releases its value if nobody will get
// it, as when a [Join] fails. Put directly around [Blocking] or [BlockingOn], it
// also gets a value that comes after the call was cancelled, on that goroutine.
func OnDiscard[T any, F core.Future[T]](f F, release func(T)) core.Future[T] {
	if c, ok := any(f).(*call[T]); ok {
		c.release = release
		return c
	}
	return &released[T, F]{child[T, F]{f: f}, release}
}

type released[T any, F core.Future[T]] struct {
	work    child[T, F]
	release func(T)
}

func (r *released[T, F]) Poll(cx *core.Context) (T, error) { return r.work.poll(cx) }
func (r *released[T, F]) Cancel()                          { r.work.cancel() }
func (r *released[T, F]) Discard(v T)                      { r.release(v) }
func (r *released[T, F]) TaskName() string                 { return r.work.name() }
