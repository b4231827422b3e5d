package core

import (
	"errors"
	"time"
)

// A Poller reports when descriptors are ready. It knows nothing of tasks: the
// [Reactor] maps its tokens to wakers. Package pollertest checks these rules
// and cites them by number.
//
//  1. Tokens. An event carries the token that its descriptor was registered
//     with, all 64 bits of it. Descriptor 0 and token 0 are not special.
//  2. Readiness. After Arm, the poller reports the descriptor at least once
//     when it is, or becomes, ready in that direction. Arming one direction
//     leaves the other armed. The caller arms a direction only after it has
//     used up what the last report announced, so an edge-triggered poller has
//     nothing to do in Arm.
//  3. Hang-up. The peer's end of stream makes a descriptor Readable, and an
//     error makes it Readable and Writable. The caller takes a short read on
//     TCP to mean that nothing is left. So when the end of stream, an error or
//     urgent data is waiting, a poller either adds Hangup to the event or
//     reports the descriptor again after the next Arm. A needless Hangup costs
//     one read.
//  4. Hints. Events may be spurious or late, but they do not repeat for ever: a
//     descriptor that stays ready and is not armed again lets Wait block.
//  5. Deregister. Once it returns, nothing that happens to the descriptor is
//     reported, even if a duplicate of it stays open, and the descriptor or its
//     number may be registered again. An event from before may still arrive.
//  6. Timeout. With nothing to report, Wait blocks, using no CPU: without limit
//     for a negative timeout, not at all for zero, and otherwise for at least
//     the timeout. A signal neither ends nor restarts it.
//  7. Overflow. Events that do not fit the slice come from later calls to Wait.
//  8. Notify. It ends the current Wait, or else the next one whose timeout is not
//     zero. Several calls may count as one. It is safe during and after Close.
//  9. Concurrency. One goroutine at a time calls Wait, not always the same one.
//     Register, Arm, Deregister and Notify are safe from any goroutine during
//     a Wait, and affect it.
//  10. Close. It releases the poller's goroutines and descriptors, none of
//     which a child process inherits, and leaves registered descriptors open.
//     Only Notify is called during or after it.
type Poller interface {
	// Register starts to watch fd, which is non-blocking and not registered.
	Register(fd int, t Token) error
	// Arm is called before a task waits for fd in direction i.
	Arm(fd int, t Token, i Interest) error
	// Deregister stops watching fd. It is called before fd is closed.
	Deregister(fd int) error
	// Wait fills events, which is not empty, and returns how many it filled.
	Wait(events []Event, timeout time.Duration) (int, error)
	// Notify ends the current or next Wait.
	Notify() error
	// Close releases the poller.
	Close() error
}

// A Token names one registration of a descriptor. It holds a generation, so a
// late event cannot reach the next owner of the descriptor's number.
type Token uint64

// Interest is a set of conditions of a descriptor.
type Interest uint8

const (
	// Readable means that a read or an accept may not block.
	Readable Interest = 1 << iota
	// Writable means that a write may not block, or that a connect has ended.
	Writable
	// Hangup comes with Readable in an [Event]; see rule 3 of [Poller].
	Hangup
)

// An Event is a hint that a descriptor is ready.
type Event struct {
	Token Token
	Ready Interest
}

// A parker is the Poller of an executor that was given none. It sleeps on a
// channel, which works on every OS and inside testing/synctest.
type parker struct {
	notified chanWaker
	timer    *time.Timer
}

var errNoPoller = errors.New("rouse: the executor has no poller; make it with core.WithPoller")

func (*parker) Register(int, Token) error      { return errNoPoller }
func (*parker) Arm(int, Token, Interest) error { return errNoPoller }
func (*parker) Deregister(int) error           { return errNoPoller }
func (*parker) Close() error                   { return nil }

func (p *parker) Notify() error {
	p.notified.Wake()
	return nil
}

func (p *parker) Wait(_ []Event, timeout time.Duration) (int, error) {
	if timeout < 0 {
		<-p.notified
		return 0, nil
	}
	if p.timer == nil {
		p.timer = time.NewTimer(timeout)
	} else {
		p.timer.Reset(timeout)
	}
	select {
	case <-p.notified:
		p.timer.Stop()
	case <-p.timer.C:
	}
	return 0, nil
}
