package future

import "github.com/rouse-rt/rouse/core"

// Ready returns a future that finishes at once with v.
func Ready[T any](v T) ReadyFuture[T] { return ReadyFuture[T]{value: v} }

// Fail returns a future that finishes at once with err.
func Fail[T any](err error) ReadyFuture[T] { return ReadyFuture[T]{err: core.Final(err)} }

// ReadyFuture is the future of [Ready] and [Fail].
type ReadyFuture[T any] struct {
	value T
	err   error
}

// Poll implements [core.Future].
func (f ReadyFuture[T]) Poll(*core.Context) (T, error) { return f.value, f.err }

// Never returns a future that does not finish. Like a nil channel, it switches
// off an arm of a select.
func Never[T any]() core.Future[T] { return never[T]{} }

type never[T any] struct{}

func (never[T]) Poll(*core.Context) (zero T, err error) { return zero, core.ErrPending }
