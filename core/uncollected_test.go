package core_test

import (
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
)

func TestErrorThatNobodyTakesIsLoggedOnce(t *testing.T) {
	lines := make(lineLog, 10)
	ex := core.NewExecutor(core.WithLogger(slog.New(slog.NewTextHandler(lines, nil))))
	fail := func(err error) *core.JoinHandle[int] { return core.Spawn(ex, future.Fail[int](err)) }
	fail(errors.New("dropped"))
	fail(fmt.Errorf("wrapped: %w", core.ErrCanceled))
	kept, taken := fail(errors.New("kept")), fail(errors.New("taken later"))
	_, err := core.BlockOn(ex, core.Sleep(time.Millisecond))
	require.NoError(t, err)
	_, err = core.BlockOn(ex, taken)
	require.Error(t, err)

	require.Eventually(t, func() bool { runtime.GC(); return len(lines) > 0 }, 20*time.Second, time.Millisecond)
	assert.Contains(t, <-lines, "error=dropped")
	require.NoError(t, ex.Close())
	assert.Contains(t, <-lines, "error=kept")
	runtime.KeepAlive(kept)
	runtime.GC()
	assert.Empty(t, lines)
}

type lineLog chan string

func (l lineLog) Write(p []byte) (int, error) {
	l <- string(p)
	return len(p), nil
}
