package core

import "time"

// A lastPoll is what a dump needs to know of a waiting task's latest poll: when
// it was, and whether it took the waker. It is four bytes in a table beside
// Executor.live, since a field would move many tasks up a size class.
type lastPoll uint32

const (
	tookWaker lastPoll = 1 // the lowest bit; the others are the time
	// The time counts in steps of 34 ms, and wraps around after two years.
	lastPollShift = 24
)

func lastPollAt(t instant) lastPoll { return lastPoll(t>>lastPollShift) &^ tookWaker }

func (p lastPoll) age(now instant) time.Duration {
	return time.Duration(lastPollAt(now)-p&^tookWaker) << lastPollShift
}
