//go:build unix || windows

package pollerkit

import (
	"errors"
	"os"
	"sync"

	"github.com/rouse-rt/rouse/core/internal/sock"
)

// A Bell is a descriptor that any goroutine can make readable. A poller watches
// it beside the others, so that a blocking system call can be interrupted.
type Bell struct {
	r, w int // the ends of a pipe, or on Windows of a connection

	mu     sync.Mutex // keeps Ring from writing to a number that Close gave up
	rung   bool       // the pipe holds its one byte
	closed bool
	buf    [1]byte
}

// NewBell returns a silent Bell.
func NewBell() (*Bell, error) {
	r, w, err := bellEnds()
	if err != nil {
		return nil, err
	}
	return &Bell{r: r, w: w}, nil
}

// Fd returns the descriptor, which is readable from Ring until Clear.
func (b *Bell) Fd() int { return b.r }

// Ring makes the descriptor readable. After Close it does nothing.
func (b *Bell) Ring() error { return b.set(true, "write", sock.Write, b.w) }

// Clear undoes Ring.
func (b *Bell) Clear() error { return b.set(false, "read", sock.Read, b.r) }

// set moves the one byte in or out, so neither call can block.
func (b *Bell) set(rung bool, name string, call func(int, []byte) (int, error), fd int) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed || b.rung == rung {
		return nil
	}
	if _, err := call(fd, b.buf[:]); err != nil {
		return os.NewSyscallError(name, err)
	}
	b.rung = rung
	return nil
}

// Close releases the descriptor. Later calls do nothing.
func (b *Bell) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return nil
	}
	b.closed = true
	return os.NewSyscallError("close", errors.Join(sock.Close(b.w), sock.Close(b.r)))
}
