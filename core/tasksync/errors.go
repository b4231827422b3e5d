package tasksync

import (
	"errors"
	"fmt"
)

var (
	// ErrClosed is the result of sending after Close, and of receiving once
	// everything sent before Close has been received.
	ErrClosed = errors.New("tasksync: channel closed")

	// ErrFull is the result of a TrySend that would have to wait.
	ErrFull = errors.New("tasksync: channel full")

	// ErrEmpty is the result of a TryRecv that would have to wait.
	ErrEmpty = errors.New("tasksync: channel empty")
)

// A LagError tells a subscriber that it fell behind by more than its
// [Broadcast] keeps. Its next receive gives the oldest value that is left.
type LagError struct {
	Missed uint64 // values that it will never get
}

func (e *LagError) Error() string {
	return fmt.Sprintf("tasksync: subscriber fell behind and missed %d of the values", e.Missed)
}

func mustBePositive(what string, n int) {
	if n < 1 {
		panic(fmt.Sprintf("tasksync: %s is %d; it must be at least 1", what, n))
	}
}
