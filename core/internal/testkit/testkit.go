//go:build unix || windows

// Package testkit is what the tests of core's socket packages share.
package testkit

import (
	"log/slog"
	"net"
	"os"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/pollerkit"
)

// NewExecutor returns an executor on the reference poller.
func NewExecutor(t testing.TB, options ...core.Option) *core.Executor {
	p, err := pollerkit.NewPoll()
	if err != nil {
		t.Fatal(err)
	}
	return core.NewExecutor(append(options, core.WithPoller(p))...)
}

// Run runs body on an executor of its own, which it closes.
func Run(t testing.TB, body func(co *core.Co)) {
	t.Helper()
	ex := NewExecutor(t)
	defer ex.Close()
	RunOn(t, ex, body)
}

// RunOn runs body on ex.
func RunOn(t testing.TB, ex *core.Executor, body func(co *core.Co)) {
	t.Helper()
	if _, err := core.BlockOn(ex, core.AsyncVoid(func(co *core.Co) error { body(co); return nil })); err != nil {
		t.Fatal(err)
	}
}

// openLastingDescriptors has the process open what it keeps from first use until
// it exits: Go's own poller, and on macOS the socket of libSystem's resolver.
var openLastingDescriptors = sync.OnceFunc(func() {
	if r, w, err := os.Pipe(); err == nil {
		_, _ = r.Close(), w.Close()
	}
	_, _ = net.LookupHost("localhost") // the answer does not matter
})

// NoLeaks fails the test if it ends with more open descriptors than it has now.
// It counts once the goroutines that the test started have ended, since they
// close their own.
func NoLeaks(t testing.TB) {
	openLastingDescriptors()
	before, running := Descriptors(t), goleak.IgnoreCurrent()
	t.Cleanup(func() {
		goleak.VerifyNone(t, running)
		if after := Descriptors(t); after > before {
			t.Errorf("%d descriptors leaked", after-before)
		}
	})
}

// A Log keeps what is logged to it. It is safe from any goroutine.
type Log struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

// Logger returns a logger that writes to l, from the default level up.
func (l *Log) Logger() *slog.Logger { return slog.New(slog.NewTextHandler(l, nil)) }

// Count returns how often text has been logged.
func (l *Log) Count(text string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Count(l.text.String(), text)
}
