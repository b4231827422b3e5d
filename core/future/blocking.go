package future

import (
	"container/list"
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/catch"
)

// Blocking returns a future that, once polled, calls fn on a goroutine. It is
// for whatever would hold up an executor: files, database/sql, long computation.
// Unlike a task, fn needs locks for the data that it shares. A panic or
// runtime.Goexit in fn is logged, and gives a [*core.PanicError].
//
// Each executor runs up to 256 such calls at once, and the rest wait in order.
// If one has to wait five seconds, a warning is logged, once. Calls that last
// long, or wait for one another, belong in a [Pool] of their own.
//
// The context of a call that succeeds stays alive, for a result that depends on
// it. Cancelling the future cancels it and drops the result; see [OnDiscard]. It
// does not wait for fn, which counts against the bound until it returns. A call that is
// still waiting for its turn is never made.
func Blocking[T any](fn func(ctx context.Context) (T, error)) core.Future[T] {
	return &call[T]{fn: fn}
}

// BlockingOn is [Blocking] under the bound of p, in place of the executor's.
func BlockingOn[T any](p *Pool, fn func(ctx context.Context) (T, error)) core.Future[T] {
	return &call[T]{fn: fn, pool: p}
}

const longWait = 5 * time.Second

type call[T any] struct {
	fn      func(context.Context) (T, error)
	release func(T) // for a value that nobody gets; it may be nil
	result  core.Shared[T]
	started atomic.Bool

	// Set by the first poll, before run can start.
	pool   *Pool
	log    *slog.Logger
	ctx    context.Context
	cancel context.CancelFunc

	// Executor only, and only if the call had to wait.
	place     *list.Element
	warnTimer *core.Timer

	over bool // finished or cancelled; executor only
}

func (c *call[T]) Poll(cx *core.Context) (T, error) {
	if c.ctx == nil {
		c.submit(cx)
	}
	v, err := c.result.Poll(cx)
	if c.over = err != core.ErrPending; c.warnTimer == nil {
		return v, err
	}
	if c.started.Load() {
		c.stopTimer()
	} else if _, late := c.warnTimer.Poll(cx); late == nil {
		c.warnTimer = nil
		c.warn()
	}
	return v, err
}

func (c *call[T]) submit(cx *core.Context) {
	if c.pool == nil {
		c.pool = poolOf(cx.Executor())
	}
	c.log = cx.Executor().Logger()
	c.ctx, c.cancel = context.WithCancel(context.Background())
	if c.place = c.pool.submit(c); c.place != nil && !c.pool.warned.Load() {
		c.warnTimer = core.Sleep(longWait)
	}
}

func (c *call[T]) warn() {
	if !c.pool.warned.Swap(true) {
		c.log.Warn("rouse: a call of future.Blocking is waiting for others to end; give long calls a future.Pool of their own",
			"call", c.TaskName(), "for", longWait, "limit", executorLimit)
	}
}

func (c *call[T]) run() {
	c.started.Store(true)
	catch.Call(func() (T, error) { return c.fn(c.ctx) }, c.finish)
}

func (c *call[T]) finish(v T, err error, panicked bool) {
	if p, _ := errors.AsType[*core.PanicError](err); panicked {
		c.log.Error("rouse: blocking call failed", "call", c.TaskName(), "error", p.Error(), "stack", string(p.Stack))
	}
	if err != nil {
		c.cancel()
	}
	c.pool.release()
	if !c.result.Complete(v, err) && err == nil {
		c.Discard(v)
	}
}

// Cancel races run to complete the result. The loser discards the value.
func (c *call[T]) Cancel() {
	if c.ctx == nil || c.over {
		return
	}
	c.over = true
	if c.place != nil {
		c.pool.withdraw(c.place)
	}
	c.stopTimer()
	defer c.cancel()
	var none T
	if !c.result.Complete(none, core.ErrCanceled) {
		if v, _, err := c.result.TryWait(); err == nil {
			c.Discard(v)
		}
	}
}

func (c *call[T]) Discard(v T) {
	defer c.cancel()
	if c.release != nil {
		c.release(v)
	}
}

func (c *call[T]) stopTimer() {
	if c.warnTimer != nil {
		c.warnTimer.Stop()
		c.warnTimer = nil
	}
}

func (c *call[T]) TaskName() string { return funcName(c.fn) }
