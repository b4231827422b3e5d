// Package expired has the error of a wait that ran out of time.
package expired

import (
	"context"
	"os"
)

// Error is a net.Error with the given text. It matches both of the standard
// library's timeouts, so callers need not know which kind of limit was hit.
type Error string

func (e Error) Error() string { return string(e) }

// Timeout reports true.
func (Error) Timeout() bool { return true }

// Temporary reports true, as os.ErrDeadlineExceeded does.
func (Error) Temporary() bool { return true }

// Is implements the match.
func (Error) Is(target error) bool {
	return target == os.ErrDeadlineExceeded || target == context.DeadlineExceeded
}
