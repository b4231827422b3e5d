package core

import (
	"context"
	"errors"
	"fmt"
)

// A Future is a result that may not be there yet. It does nothing until it is
// polled.
type Future[T any] interface {
	// Poll returns the result, or a zero value and [ErrPending], in which case
	// cx.Waker() will be woken when polling again is worthwhile. Poll never
	// blocks. It may be called without a wake, but not after a result.
	Poll(cx *Context) (T, error)
}

// A Waker gets a future polled again. Implementations are pointers, since
// wakers are compared.
//
// A waker may also have a method Done() bool, safe from any goroutine, that
// reports that nobody waits behind it any more. A [WakerSet] drops such wakers.
type Waker interface {
	// Wake may be called from any goroutine, at any time, any number of times.
	// It does not block or panic.
	Wake()
}

// A Canceler is a future with something to release. An unfinished future that
// will not be polled again gets Cancel exactly once, on its executor, whether
// or not it was ever polled. A future that wraps others passes the call on.
type Canceler interface {
	Cancel()
}

// A Discarder is a future whose result holds something: a lock, a connection.
// A combinator that has taken a successful result, and then finds that nobody will
// get it, calls Discard with it once, on its executor. A future that passes a
// result on passes the call on.
type Discarder[T any] interface {
	Discard(result T)
}

// Void is the result of a future that has none.
type Void = struct{}

// PollFunc makes a future of a function.
type PollFunc[T any] func(cx *Context) (T, error)

// Poll calls f.
func (f PollFunc[T]) Poll(cx *Context) (T, error) { return f(cx) }

var (
	// ErrPending means "not yet". Compare it with ==, and pass it on unwrapped.
	ErrPending = errors.New("rouse: pending")

	// ErrCanceled is the result of a task that was cancelled. It matches
	// [context.Canceled].
	ErrCanceled error = &refinedError{"rouse: task canceled", context.Canceled}

	// ErrClosed is the result of a task, or of [BlockOn], whose executor was
	// closed. It matches [ErrCanceled].
	ErrClosed error = &refinedError{"rouse: executor closed", ErrCanceled}

	// ErrWrongExecutor is the result of waiting for a timer or a descriptor
	// that another executor is in charge of.
	ErrWrongExecutor = errors.New("rouse: belongs to another executor (Detach a descriptor to move it)")
)

// A refinedError matches a broader error without repeating its text.
type refinedError struct {
	text    string
	broader error
}

func (e *refinedError) Error() string { return e.text }
func (e *refinedError) Unwrap() error { return e.broader }

// Cancel calls f's Cancel method, if it has one.
func Cancel[F any](f F) {
	if c, ok := any(f).(Canceler); ok {
		c.Cancel()
	}
}

// Discard calls f's Discard method, if it has one.
func Discard[T any, F Future[T]](f F, result T) {
	if d, ok := any(f).(Discarder[T]); ok {
		d.Discard(result)
	}
}

// Final returns err in a form that is safe as a final result. [ErrPending],
// bare or wrapped, would be taken for a promise of a wake, so it becomes a
// failure that says so. Any other error is returned as it is.
func Final(err error) error {
	if err == nil {
		return nil
	}
	return final(err)
}

func final(err error) error {
	if errors.Is(err, ErrPending) {
		return fmt.Errorf("rouse: ErrPending was wrapped or given as a final result: %v", err)
	}
	return err
}

// TaskName names a future in logs and in [DumpTasks]: by its type, or by
// its method TaskName() string if it has one. That method may be called from
// any goroutine during a poll, so it reads only fields that never change.
func TaskName[F any](f F) (name string) {
	defer func() {
		if recover() != nil { // a nil future, say: the very fault that is being reported
			name = fmt.Sprintf("%T", f)
		}
	}()
	if n, ok := any(f).(interface{ TaskName() string }); ok {
		return n.TaskName()
	}
	return fmt.Sprintf("%T", f)
}
