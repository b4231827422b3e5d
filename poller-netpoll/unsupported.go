//go:build !(darwin || (linux && (amd64 || arm64 || loong64 || riscv64)))

package netpollpoller

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/rouse-rt/rouse/core"
)

// New fails on this system, which netpoll does not support.
func New() (core.Poller, error) {
	return nil, fmt.Errorf("netpollpoller: %s/%s: %w", runtime.GOOS, runtime.GOARCH, errors.ErrUnsupported)
}
