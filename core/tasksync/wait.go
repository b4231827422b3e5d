package tasksync

import (
	"context"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/waitqueue"
)

// An operation is a future as a goroutine sees it.
type operation[T any] interface {
	attempt(c waitqueue.Caller) (T, error)
	Cancel()
}

// block repeats op on the calling goroutine until it has a result or ctx ends.
// The names are for the error that a task gets.
func block[T any, Op operation[T]](ctx context.Context, op Op, t waitqueue.Ticket, call, await string) (v T, err error) {
	if err := core.CheckBlocking(call, await); err != nil {
		return v, err
	}
	if ctx.Err() == nil {
		if v, err = op.attempt(waitqueue.Caller{Ticket: t}); err != core.ErrPending {
			return v, err
		}
		// Never pooled: a channel belongs to the synctest bubble that made it.
		woken := make(goroutineWaker, 1)
		for ctx.Err() == nil {
			if v, err = op.attempt(waitqueue.Caller{Ticket: t, Waker: woken}); err != core.ErrPending {
				return v, err
			}
			select {
			case <-woken:
			case <-ctx.Done():
			}
		}
	}
	op.Cancel()
	return v, ctx.Err()
}

// A goroutineWaker has a capacity of 1.
type goroutineWaker chan struct{}

func (w goroutineWaker) Wake() {
	select {
	case w <- struct{}{}:
	default:
	}
}

// replacePending is for the forms that never wait.
func replacePending(err, with error) error {
	if err == core.ErrPending {
		return with
	}
	return err
}
