//go:build !(darwin || dragonfly || freebsd || linux)

package gnetpoller

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/rouse-rt/rouse/core"
)

// New fails on this system. On NetBSD and OpenBSD gnet's loop takes its own
// wake-up for an ordinary descriptor, so it cannot be told to stop.
func New() (core.Poller, error) {
	return nil, fmt.Errorf("gnetpoller: %s: %w", runtime.GOOS, errors.ErrUnsupported)
}
