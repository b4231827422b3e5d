package future_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
)

// A countingContext counts the callbacks that wait for it, and never ends.
type countingContext struct {
	context.Context
	never    chan struct{}
	watchers int
}

func (c *countingContext) Done() <-chan struct{} { return c.never }

func (c *countingContext) AfterFunc(func()) func() bool {
	c.watchers++
	return func() bool { c.watchers--; return true }
}

func TestAContextIsNotWatchedForLongerThanNeeded(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		ctx := &countingContext{Context: context.Background(), never: make(chan struct{})}
		f := begin(t, co, future.Done(ctx))
		assert.Equal(t, 1, ctx.watchers)
		core.Cancel(f)
		assert.NoError(t, core.Do(co, future.WithContext(ctx, core.Sleep(time.Second))))
		core.Cancel(begin(t, co, future.WithContext(ctx, core.Sleep(time.Second))))
		assert.Zero(t, ctx.watchers)
	})
}

func TestWithContextCancelsItsChild(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		waiting, tooLate := watch(after(time.Hour, 1)), watch(future.Ready(1))
		for _, p := range []*probe[int]{waiting, tooLate} {
			assert.Equal(t, context.DeadlineExceeded, core.Do(co, future.WithContext(ctx, p)))
			assert.Equal(t, canceled, p.state())
		}
		assert.Zero(t, tooLate.polls)
		assert.Equal(t, context.DeadlineExceeded, core.Do(co, future.Done(ctx)))
	})
}

func TestBlockOnReportsItsContextThoughTheExecutorClosedFirst(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	ex := newExecutor(t)
	assert.NoError(t, ex.Close())
	_, err := future.BlockOn(ctx, ex, future.Ready(1))
	assert.Equal(t, context.Canceled, err)
}

func TestBlockOnEndsEveryTaskWithItsContext(t *testing.T) {
	for name, c := range map[string]struct {
		limit, main time.Duration
		err         error
		background  string
	}{
		"ended already":         {0, time.Second, context.DeadlineExceeded, canceled},
		"ends during main":      {time.Second, time.Minute, context.DeadlineExceeded, canceled},
		"ends after main":       {time.Minute, time.Second, nil, canceled},
		"outlasts all the work": {2 * time.Hour, time.Second, nil, finished},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), c.limit)
			defer cancel()
			ex, background := newExecutor(t), watch(after(time.Hour, 0))
			core.Spawn(ex, background)
			_, err := future.BlockOn(ctx, ex, core.Sleep(c.main))
			assert.Equal(t, c.err, err, name)
			assert.Equal(t, c.background, background.state(), name)

			cancel()
			synctest.Wait()
			_, err = core.BlockOn(ex, future.Ready(0))
			assert.Equal(t, c.background == finished, err == nil, "%s: whether the executor is still open", name)
		})
	}
}
