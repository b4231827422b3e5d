// Package pollerkit holds what authors of a [core.Poller] share.
//
// [NewPoll] is a whole poller on poll(2), small enough to copy. [Bridge] turns
// an event loop that owns its goroutine into Wait and Notify, and [Threaded]
// puts any poller behind one. [Bell] interrupts a blocking system call.
//
// Package pollertest checks the result.
package pollerkit
