// Package future combines futures, and connects them to ordinary Go.
//
//	in ordinary Go            here
//	go and sync.WaitGroup     Join, JoinAll
//	errgroup.Group            Group
//	select                    Select2 to Select8, Race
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
// A value that nobody will get, as when a join fails, is discarded: a lock or
// permit is given back, and a new connection closed. [OnDiscard] says how for a
// value of your own.
package future
