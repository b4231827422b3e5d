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
	held bool // its value has been taken, and not discarded
}

var errOver = errors.New("future: polled after it finished or was cancelled")

func (c *child[T, F]) poll(cx *core.Context) (v T, err error) {
	if c.over {
		return v, errOver
	}
	if v, err = c.f.Poll(cx); err != core.ErrPending {
		c.over, c.held = true, err == nil
	}
	return v, err
}

func (c *child[T, F]) cancel() {
	if c.over {
		return
	}
	c.over = true
	cancelInPlace(&c.f)
}

// cancelInPlace is core.Cancel, which would copy a struct to the heap.
func cancelInPlace[F any](f *F) {
	if _, ok := any(*f).(core.Canceler); !ok {
		return
	}
	if inPlace, ok := any(f).(core.Canceler); ok {
		inPlace.Cancel()
	} else {
		core.Cancel(*f)
	}
}

// discard gives v back, if the child has finished with it.
func (c *child[T, F]) discard(v T) {
	if c.held {
		c.held = false
		core.Discard(c.f, v)
	}
}

// Poll lets a child be given to [core.LastTry].
func (c *child[T, F]) Poll(cx *core.Context) (T, error) { return c.poll(cx) }

// retain says that the child's value is kept, and may be discarded in a later poll.
func (c *child[T, F]) retain() {
	if c.held {
		retain(c.f)
	}
}

// A retainer is a select, whose room would otherwise go to its [Selector]'s next
// round and so be gone by the time of a Discard, or a future that may wrap one.
type retainer interface{ retain() }

func retain[F any](f F) {
	if _, ok := any(f).(retainer); ok { // asking first keeps other futures off the heap
		any(f).(retainer).retain()
	}
}

// pollOneOf polls one of several children. In a last try, each has its own budget.
func pollOneOf[T any, F core.Future[T]](cx *core.Context, f F) (T, error) {
	if cx.InLastTry() {
		return core.LastTry(cx, f)
	}
	return f.Poll(cx)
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
