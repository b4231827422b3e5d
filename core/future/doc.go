// Package future combines futures, and connects them to ordinary Go.
//
//	in ordinary Go            here
//	go and sync.WaitGroup     Join, JoinAll
//	errgroup.Group            Group
//	select                    Select2, Select3, Select4, Race
//	context.WithTimeout       Timeout, Deadline, WithContext
//	a call that blocks        Blocking
//	<-ch and ch <- v          Receiver, Send
//	<-ctx.Done()              Done
//	signal.Notify             Signal
//
// A combinator owns the futures that it is given. It polls them inside the task
// that polls it, so they share data without locks, and it cancels each one that
// has not finished exactly once, even if another panics. None of them can keep
// the others from running by spending the task's budget. Only a [Group] starts
// tasks.
//
// A result that has no taker, as when a join fails, is left to the garbage
// collector. If it is a connection of package netio, that closes it.
package future
