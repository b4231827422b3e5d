package future

import (
	"errors"
	"reflect"
	"runtime"

	"github.com/rouse-rt/rouse/core"
)

// A child is a future that a combinator owns. It sees to it that the future is
// neither polled nor cancelled once it is over.
type child[T any, F core.Future[T]] struct {
	f    F    // poll and cancel leave it alone, so that name is safe on any goroutine
	over bool // finished or cancelled
}

var errOver = errors.New("future: polled after it finished or was cancelled")

func (c *child[T, F]) poll(cx *core.Context) (v T, err error) {
	if c.over {
		return v, errOver
	}
	if v, err = c.f.Poll(cx); err != core.ErrPending {
		c.over = true
	}
	return v, err
}

func (c *child[T, F]) cancel() {
	if c.over {
		return
	}
	c.over = true
	if _, ok := any(c.f).(core.Canceler); !ok {
		return
	}
	// Calling a struct's method through an interface would copy it to the heap.
	if inPlace, ok := any(&c.f).(core.Canceler); ok {
		inPlace.Cancel()
	} else {
		core.Cancel(c.f)
	}
}

func (c *child[T, F]) name() string { return core.TaskName(c.f) }

// cancelEach calls cancel for each index from i up to n, even if a call panics.
func cancelEach(i, n int, cancel func(i int)) {
	defer func() {
		if i < n {
			cancelEach(i+1, n, cancel)
		}
	}()
	for ; i < n; i++ {
		cancel(i)
	}
}

func funcName[F any](fn F) string {
	return runtime.FuncForPC(reflect.ValueOf(fn).Pointer()).Name()
}
