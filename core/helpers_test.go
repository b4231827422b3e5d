package core_test

import (
	"bytes"
	"log/slog"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/rouse-rt/rouse/core"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// logs collects what an executor logs.
type logs struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (l *logs) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.buf.Write(p)
}

func (l *logs) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.buf.String()
}

func newExecutor(t testing.TB, options ...core.Option) (*core.Executor, *logs) {
	l := new(logs)
	ex := core.NewExecutor(append(options, core.WithLogger(slog.New(slog.NewTextHandler(l, nil))))...)
	t.Cleanup(func() { require.NoError(t, ex.Close()) })
	return ex, l
}

// run runs body as the main task of a new executor.
func run(t testing.TB, body func(co *core.Co) error) {
	t.Helper()
	ex, _ := newExecutor(t)
	_, err := core.BlockOn(ex, core.AsyncVoid(body))
	require.NoError(t, err)
}

func yield(co *core.Co) { _ = core.Do(co, core.Yield(co.Context())) }

// A probe counts its polls and cancels. Without a poll function it never ends.
type probe struct {
	polls, cancels int
	waker          core.Waker
	poll           func(p *probe, cx *core.Context) (int, error)
	cancel         func()
}

func (p *probe) Poll(cx *core.Context) (int, error) {
	p.polls++
	p.waker = cx.Waker()
	if p.poll == nil {
		return 0, core.ErrPending
	}
	return p.poll(p, cx)
}

func (p *probe) Cancel() {
	p.cancels++
	if p.cancel != nil {
		p.cancel()
	}
}

// endsAt returns a probe that gives n at its nth poll, and does not wake itself.
func endsAt(n int) *probe {
	return &probe{poll: func(p *probe, _ *core.Context) (int, error) {
		if p.polls < n {
			return 0, core.ErrPending
		}
		return n, nil
	}}
}

func liveHeap() int64 {
	runtime.GC()
	runtime.GC()
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}
