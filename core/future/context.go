package future

import (
	"context"
	"errors"

	"github.com/rouse-rt/rouse/core"
)

// Done returns a future that fails with ctx.Err() when ctx ends. Cancelling it
// loses nothing. In a select loop, [Keep] it to save making one each round.
func Done(ctx context.Context) core.Future[core.Void] { return &done{ctx: ctx} }

type done struct {
	ctx   context.Context
	ended core.Shared[core.Void]
	stop  func() bool // nil while ctx is not being watched
}

func (d *done) Poll(cx *core.Context) (core.Void, error) {
	if err := d.ctx.Err(); err != nil {
		return core.Void{}, err
	}
	if d.stop == nil {
		d.stop = context.AfterFunc(d.ctx, func() { d.ended.Complete(core.Void{}, d.ctx.Err()) })
	}
	return d.ended.Poll(cx)
}

func (d *done) Cancel() {
	if d.stop != nil {
		d.stop()
		d.stop = nil
	}
}

// WithContext returns a future for f's result that, once ctx has ended, cancels
// f and fails with ctx.Err(). Cancelling the future cancels f.
func WithContext[T any, F core.Future[T]](ctx context.Context, f F) core.Future[T] {
	return &bound[T, F]{work: child[T, F]{f: f}, done: done{ctx: ctx}}
}

type bound[T any, F core.Future[T]] struct {
	work child[T, F]
	done done
}

func (b *bound[T, F]) Poll(cx *core.Context) (v T, err error) {
	if err = b.done.ctx.Err(); err == nil {
		if v, err = b.work.poll(cx); err == core.ErrPending {
			_, err = b.done.Poll(cx)
		}
	}
	if err != core.ErrPending {
		b.Cancel()
	}
	return v, err
}

func (b *bound[T, F]) Cancel() {
	b.done.Cancel()
	b.work.cancel()
}

func (b *bound[T, F]) Discard(v T) { b.work.discard(v) }

func (b *bound[T, F]) retain() { b.work.retain() }

func (b *bound[T, F]) TaskName() string { return b.work.name() }

// BlockOn is [core.BlockOn] under a context. If ctx ends first, ex is closed,
// which cancels every task, those that have outlived f too. The error is then
// ctx.Err(), unless f had finished.
//
// To limit f alone and keep the executor, give core.BlockOn a [WithContext].
func BlockOn[T any, F core.Future[T]](ctx context.Context, ex *core.Executor, f F) (T, error) {
	// The owner of ex gets the error from its own Close.
	closeExecutor := func() { _ = ex.Close() }
	stop := context.AfterFunc(ctx, closeExecutor)
	v, err := core.BlockOn(ex, WithContext(ctx, f))
	stop()
	if ended := ctx.Err(); ended != nil {
		closeExecutor()
		if errors.Is(err, core.ErrClosed) {
			err = ended
		}
	}
	return v, err
}
