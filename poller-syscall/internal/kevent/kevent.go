// Package kevent translates between the Poller contract and kqueue(2). It makes
// no system call and names no constant of one, so it is tested on every system.
package kevent

import (
	"errors"
	"syscall"
	"time"

	"github.com/rouse-rt/rouse/core"
)

// A Change adds or deletes one edge-triggered filter of a descriptor.
type Change struct {
	Fd     int
	Write  bool // EVFILT_WRITE rather than EVFILT_READ
	Delete bool // EV_DELETE rather than EV_ADD|EV_CLEAR
}

// Apply submits a changelist with no room for events. The kernel then applies
// the changes in order, and stops at the first that fails.
type Apply func(changes ...Change) error

// Register adds both filters of fd, or the read filter if that is all it has.
func Register(apply Apply, fd int) error {
	err := apply(Change{Fd: fd}, Change{Fd: fd, Write: true})
	if err == nil {
		return nil
	}
	if errors.Is(err, syscall.ENOMEM) { // it has a write filter, and a writer would hang without it
		return errors.Join(err, Deregister(apply, fd))
	}
	// A BPF device has no write filter, and a pipe whose other end is closed
	// refuses one; its read filter reports that. Adding a filter twice is harmless.
	return apply(Change{Fd: fd})
}

// Deregister deletes the filters that Register added.
func Deregister(apply Apply, fd int) error {
	err := apply(Change{Fd: fd, Delete: true}, Change{Fd: fd, Write: true, Delete: true})
	if errors.Is(err, syscall.ENOENT) {
		return nil
	}
	return err
}

// An Event is what matters of a kevent that the kernel returns.
type Event struct {
	Write bool // EVFILT_WRITE rather than EVFILT_READ
	Ended bool // EV_EOF or EV_ERROR
}

// Ready returns the conditions that e announces.
//
// Not every kqueue flags urgent data, at which a read stops short. So Readable
// always comes with Hangup, and the caller reads until EAGAIN, as package net does.
func (e Event) Ready() core.Interest {
	switch {
	case e.Ended:
		// Some systems tell a pipe's writer of the end only on the read filter.
		return core.Readable | core.Writable | core.Hangup
	case e.Write:
		return core.Writable
	default:
		return core.Readable | core.Hangup
	}
}

// Timeout returns how long one kevent call may block, when the Wait that it
// serves began elapsed ago. Negative means no limit.
func Timeout(timeout, elapsed time.Duration) time.Duration {
	if timeout < 0 {
		return -1
	}
	// macOS answers a very long timeout with EINVAL.
	return min(max(timeout-elapsed, 0), 24*time.Hour)
}
