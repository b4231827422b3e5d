package future

import "github.com/rouse-rt/rouse/core"

// Keep lets f go on across the rounds of a select, or outlast a [Timeout]:
// cancelling a wait for the result leaves f as it is. Like any future, f makes
// progress only while it is awaited. The caller defers [Kept.Stop].
func Keep[T any, F core.Future[T]](f F) *Kept[T] {
	return &Kept[T]{work: child[T, core.Future[T]]{f: f}}
}

// Kept is the future of [Keep].
type Kept[T any] struct {
	work             child[T, core.Future[T]]
	polling, stopped bool
}

// Poll gives the result once. After that, or after Stop, it is never ready
// again, so a loop can go on selecting it.
func (k *Kept[T]) Poll(cx *core.Context) (zero T, err error) {
	if k.work.over {
		return zero, core.ErrPending
	}
	k.polling = true
	defer func() {
		if k.polling = false; k.stopped {
			k.work.cancel()
		}
	}()
	return k.work.poll(cx)
}

// Stop cancels the future, unless it has finished. Call it on the executor
// that polled it. A future that stops itself goes on until it next waits.
func (k *Kept[T]) Stop() {
	if k.stopped = true; !k.polling {
		k.work.cancel()
	}
}

// Discard implements [core.Discarder].
func (k *Kept[T]) Discard(v T) { k.work.discard(v) }

func (k *Kept[T]) retain() { k.work.retain() }

// TaskName names the future that is kept.
func (k *Kept[T]) TaskName() string { return k.work.name() }
