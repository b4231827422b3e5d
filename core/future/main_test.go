package future_test

import (
	"errors"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/rouse-rt/rouse/core"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var errBoom = errors.New("boom")

func newExecutor(t *testing.T, options ...core.Option) *core.Executor {
	ex := core.NewExecutor(append([]core.Option{core.WithLogger(slog.New(slog.DiscardHandler))}, options...)...)
	t.Cleanup(func() { assert.NoError(t, ex.Close()) })
	return ex
}

// blockOn runs body in a task, and checks that it leaves no timer behind.
func blockOn(t *testing.T, body func(co *core.Co), options ...core.Option) {
	ex := newExecutor(t, options...)
	_, err := core.BlockOn(ex, core.AsyncVoid(func(co *core.Co) error {
		body(co)
		return nil
	}))
	require.NoError(t, err)
	assert.Zero(t, ex.Stats().Timers, "timers left")
}

// inTask is blockOn in virtual time, where a hang or a leaked goroutine fails.
func inTask(t *testing.T, body func(t *testing.T, co *core.Co), options ...core.Option) {
	synctest.Test(t, func(t *testing.T) { blockOn(t, func(co *core.Co) { body(t, co) }, options...) })
}

// A probe counts what is done to a future.
type probe[T any] struct {
	inner                    core.Future[T]
	polls, finishes, cancels int
	latePolls                int // after the end
	onCancel                 func()
}

func watch[T any](f core.Future[T]) *probe[T] { return &probe[T]{inner: f} }

func (p *probe[T]) Poll(cx *core.Context) (T, error) {
	p.polls++
	p.latePolls += p.finishes + p.cancels
	v, err := p.inner.Poll(cx)
	if err != core.ErrPending {
		p.finishes++
	}
	return v, err
}

func (p *probe[T]) Cancel() {
	p.cancels++
	core.Cancel(p.inner)
	if p.onCancel != nil {
		p.onCancel()
	}
}

const (
	finished = "finished"
	canceled = "canceled"
	running  = "running"
)

func (p *probe[T]) state() string {
	switch {
	case p.finishes+p.cancels > 1 || p.latePolls > 0:
		return "used after its end"
	case p.finishes == 1:
		return finished
	case p.cancels == 1:
		return canceled
	}
	return running
}

// hog spends the whole budget in every poll, and never finishes.
func hog() core.Future[int] {
	return core.PollFunc[int](func(cx *core.Context) (int, error) {
		for cx.Spend() {
		}
		return 0, core.ErrPending
	})
}

// costly gives v once it has spent n operations, as n reads would.
func costly(n, v int) core.Future[int] {
	return core.PollFunc[int](func(cx *core.Context) (int, error) {
		for ; n > 0; n-- {
			if !cx.Spend() {
				return 0, core.ErrPending
			}
		}
		return v, nil
	})
}

func panics() core.Future[int] {
	return core.PollFunc[int](func(*core.Context) (int, error) { panic(errBoom) })
}

// A logBook collects a log from any goroutine.
type logBook struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *logBook) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logBook) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func (l *logBook) logger() *slog.Logger { return slog.New(slog.NewTextHandler(l, nil)) }
