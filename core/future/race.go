package future

import (
	"errors"

	"github.com/rouse-rt/rouse/core"
)

var errNoRunners = errors.New("future: Race needs at least one future")

// Race returns a future for the result, value or error, of whichever of futures
// finishes first, and cancels the others. Of those that are ready from the
// start, the earliest in the list wins. Cancelling the race cancels them all.
//
// For futures of different types, or in a loop, see [Select2].
func Race[T any](futures ...core.Future[T]) core.Future[T] {
	if len(futures) == 0 {
		return Fail[T](errNoRunners)
	}
	r := new(race[T])
	r.set.init(futures)
	return r
}

type race[T any] struct{ set futureSet[T, core.Future[T]] }

func (r *race[T]) Poll(cx *core.Context) (winner T, err error) {
	decided := r.set.poll(cx, func(_ int, v T, result error) bool {
		winner, err = v, result
		return true
	})
	if !decided {
		return winner, core.ErrPending
	}
	r.Cancel()
	return winner, err
}

func (r *race[T]) Cancel() { r.set.cancel() }

func (r *race[T]) Discard(v T) {
	for i := range r.set.children {
		r.set.children[i].discard(v) // only the winner has a value
	}
}

func (r *race[T]) retain() {
	for i := range r.set.children {
		r.set.children[i].retain()
	}
}

func (r *race[T]) TaskName() string { return r.set.name("Race") }
