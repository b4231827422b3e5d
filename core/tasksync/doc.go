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
// A task that calls Wait gets [core.ErrInsideTask]. Telling the two apart makes
// Wait slower than the other forms, so a goroutine's hot loop may try first.
//
// # Order
//
// Waiters are served in the order of their first polls. What a waiter is woken
// for is set aside for it, and no newcomer takes it.
//
// A place in line belongs to the waker, which is usually the task. Futures that
// ask for the same thing with the same waker share one place. Whichever is polled
// first has the result, and the others then go to the end of the line, as they
// may when one is cancelled. So a future that future.Keep has set aside does not
// hold up the next Lock of its own task.
//
// What is set aside stays so for as long as its task is queued or running, however
// slow the executor is. If the task has been polled and has left it, it goes to
// the next in line within 100 ms. A waiter that comes back after that is still
// ahead of those that came after it, and has twice as long the next time.
//
// # Cancelling
//
// An operation takes effect only in the poll that returns its result. So
// cancelling one consumes nothing: it gives up its place, and whatever was set
// aside for it goes to the next in line. No other waiter is woken. All futures
// but that of a send are also a [core.Discarder], so a join that fails gives back
// the locks, permits and values that it already had.
//
// # Polling by hand
//
// The futures are small values, and allocate nothing. A hand-written future may
// keep one between polls, or make a new one for each poll:
//
//	v, err := ch.Recv().Poll(cx)
//
// Keeping it and passing Cancel on is better where others wait too, since a wait
// that is simply dropped can cost them those 100 ms. Cancel is harmless on a
// future that was never polled, has finished, or is the zero value. Awaiting one
// that was cancelled or has finished starts the operation again.
package tasksync
