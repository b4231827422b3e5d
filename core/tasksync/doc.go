// Package tasksync has channels and locks whose waits are futures: [Chan],
// [Broadcast], [Mutex], [Semaphore] and [Notify].
//
// Each may be used by tasks of any executor and by plain goroutines at once.
// An operation that can wait has three forms:
//
//	v, err := core.Await(co, ch.Recv()) // in a task
//	v, err := ch.Recv().Wait(ctx)       // in a goroutine
//	v, err := ch.TryRecv()              // anywhere; it never waits
//
// Waiters are served in the order of their first polls, and no newcomer takes
// what a waiter was woken for. An operation takes effect only in the poll that
// returns its result. So cancelling one consumes nothing: it gives up its
// place, and whatever was set aside for it goes to the next in line.
//
// The futures are small values, and allocate nothing. Each stands for one place
// in line, so a hand-written future keeps the value between polls and passes
// Cancel on to it. Cancel is harmless on one that was never polled, has
// finished, or is the zero value. Awaiting one that was cancelled or has
// finished starts the operation again.
package tasksync
