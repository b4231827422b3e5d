package future

import (
	"fmt"

	"github.com/rouse-rt/rouse/core"
)

// A Pair is the result of [Join].
type Pair[A, B any] struct {
	First  A
	Second B
}

// Join returns a future that runs a and b together and gives both values. The
// first error cancels the other future and is the result. Failing, or
// cancelling the join, discards a value that has come already: a lock is given
// back, a connection closed. [OnDiscard] does the same for any value.
func Join[A, B any, FA core.Future[A], FB core.Future[B]](a FA, b FB) core.Future[Pair[A, B]] {
	return &join[A, B, FA, FB]{a: child[A, FA]{f: a}, b: child[B, FB]{f: b}, order: roundRobin{n: 2}}
}

type join[A, B any, FA core.Future[A], FB core.Future[B]] struct {
	a      child[A, FA]
	b      child[B, FB]
	values Pair[A, B]
	order  roundRobin
}

func (j *join[A, B, FA, FB]) Poll(cx *core.Context) (zero Pair[A, B], err error) {
	if j.a.over && j.b.over {
		return zero, errOver
	}
	decided := j.order.poll(cx, func(i uint8) bool {
		switch {
		case i == 0 && !j.a.over:
			j.values.First, err = pollOneOf(cx, &j.a)
			j.a.retain()
		case i == 1 && !j.b.over:
			j.values.Second, err = pollOneOf(cx, &j.b)
			j.b.retain()
		}
		return err != nil && err != core.ErrPending || j.a.over && j.b.over
	})
	switch {
	case !decided:
		return zero, core.ErrPending
	case err != nil:
		j.Cancel()
		return zero, err
	}
	return j.values, nil
}

func (j *join[A, B, FA, FB]) Cancel() {
	if j.a.held && j.b.held {
		return // it has finished, and the values are the caller's
	}
	defer j.Discard(j.values)
	j.values = Pair[A, B]{}
	defer j.b.cancel()
	j.a.cancel()
}

func (j *join[A, B, FA, FB]) Discard(values Pair[A, B]) {
	defer j.a.discard(values.First)
	j.b.discard(values.Second)
}

func (j *join[A, B, FA, FB]) TaskName() string {
	return fmt.Sprintf("Join(%s, %s)", j.a.name(), j.b.name())
}

// JoinAll is [Join] for a slice. It gives the values in the order of futures,
// which it neither keeps nor changes. Only a future that was woken is polled
// again, so the time it takes is linear in their number.
func JoinAll[T any, F core.Future[T]](futures []F) core.Future[[]T] {
	if len(futures) == 0 {
		return Ready([]T{})
	}
	j := &joinAll[T, F]{values: make([]T, len(futures))}
	j.set.init(futures)
	return j
}

type joinAll[T any, F core.Future[T]] struct {
	set    futureSet[T, F]
	values []T
}

func (j *joinAll[T, F]) Poll(cx *core.Context) (_ []T, err error) {
	decided := j.set.poll(cx, func(i int, v T, result error) bool {
		if err = result; err != nil {
			return true
		}
		j.values[i] = v
		j.set.children[i].retain()
		return j.set.left == 0
	})
	switch {
	case !decided:
		return nil, core.ErrPending
	case err != nil:
		j.Cancel()
		return nil, err
	}
	values := j.values
	j.values = nil // they are the caller's
	return values, nil
}

func (j *joinAll[T, F]) Cancel() {
	defer j.Discard(j.values)
	j.values = nil
	j.set.cancel()
}

// Discard goes backwards, so that values which are put back in front keep their order.
func (j *joinAll[T, F]) Discard(values []T) {
	cancelEach(0, len(values), func(i int) {
		i = len(values) - 1 - i
		j.set.children[i].discard(values[i])
	})
}

func (j *joinAll[T, F]) TaskName() string { return j.set.name("JoinAll") }
