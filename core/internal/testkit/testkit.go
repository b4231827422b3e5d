//go:build unix

// Package testkit is what the tests of core's socket packages share.
package testkit

import (
	"os"
	"testing"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/pollerkit"
)

// NewExecutor returns an executor on the reference poller.
func NewExecutor(t testing.TB) *core.Executor {
	p, err := pollerkit.NewPoll()
	if err != nil {
		t.Fatal(err)
	}
	return core.NewExecutor(core.WithPoller(p))
}

// Run runs body on an executor of its own, which it closes.
func Run(t testing.TB, body func(co *core.Co)) {
	t.Helper()
	ex := NewExecutor(t)
	defer ex.Close()
	if _, err := core.BlockOn(ex, core.AsyncVoid(func(co *core.Co) error { body(co); return nil })); err != nil {
		t.Fatal(err)
	}
}

// Descriptors counts the open descriptors.
func Descriptors(t testing.TB) int {
	dir, err := os.Open("/dev/fd")
	if err != nil {
		t.Fatal(err)
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	if err != nil {
		t.Fatal(err)
	}
	return len(names)
}

// NoLeaks fails the test if it ends with more open descriptors than it has now.
func NoLeaks(t testing.TB) {
	if r, w, err := os.Pipe(); err == nil { // starts Go's own poller
		_, _ = r.Close(), w.Close()
	}
	before := Descriptors(t)
	t.Cleanup(func() {
		if after := Descriptors(t); after > before {
			t.Errorf("%d descriptors leaked", after-before)
		}
	})
}
