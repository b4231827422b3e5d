// Package core is a poll-based async runtime.
//
// A [Future] is a value that is asked for its result. If it has none yet it
// returns [ErrPending], having arranged for a [Waker] to be woken when asking
// again is worthwhile. [Spawn] wraps a future in a [Task] on an [Executor],
// and [BlockOn] runs the executor until every task is done. An executor polls
// one task at a time, so its tasks share data without locks, and none of them
// may block.
//
// There are three ways to write a future: a type with a Poll method; a
// function that calls [Await], run as a coroutine by [Async]; and the same
// function compiled to a state machine by asyncgen.
//
// An executor with a [Poller] also waits for descriptors, through its
// [Reactor]. Without one it runs tasks and timers, on every OS and inside
// testing/synctest.
package core
