package tasksync

import "github.com/rouse-rt/rouse/core"

// These methods say what each future waits for, in a task dump.

// Describe implements [core.Describer].
func (f AcquireFuture) Describe(d *core.Description) {
	f.s.mu.Lock()
	size := f.s.size
	f.s.mu.Unlock()
	if size <= 1 { // a Mutex is a semaphore of one
		d.Add("a lock")
	} else {
		d.Add("permits of a Semaphore")
	}
}

// Describe implements [core.Describer].
func (NotifiedFuture) Describe(d *core.Description) { d.Add("a Notify") }

// Describe implements [core.Describer].
func (SendFuture[T]) Describe(d *core.Description) { d.Add("room in a Chan") }

// Describe implements [core.Describer].
func (RecvFuture[T]) Describe(d *core.Description) { d.Add("a receive from a Chan") }

// Describe implements [core.Describer].
func (SubscriptionFuture[T]) Describe(d *core.Description) { d.Add("a receive from a Broadcast") }
