// Package catch keeps a user's function, on a goroutine of ours, from ending the process.
package catch

import (
	"runtime/debug"

	"github.com/rouse-rt/rouse/core"
)

// Call gives the result of f to done. If f panics or calls runtime.Goexit, that is
// the zero value and a *core.PanicError, and panicked is true. After a Goexit, Call
// does not return, so it should be the last thing that its goroutine does.
func Call[T any](f func() (T, error), done func(v T, err error, panicked bool)) {
	var (
		v        T
		err      error
		panicked = true
	)
	defer func() {
		if panicked {
			err = &core.PanicError{Value: recover(), Stack: debug.Stack()}
		}
		done(v, err, panicked)
	}()
	v, err = f()
	panicked = false
}
