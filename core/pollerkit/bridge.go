package pollerkit

import (
	"runtime"
	"sync"
	"time"

	"github.com/rouse-rt/rouse/core"
)

// A Bridge carries events from a loop that owns its goroutine to Wait. A poller
// forwards Wait and Notify to it, and calls Post from the loop.
//
// Post never blocks and drops nothing. Events with one token merge, so however
// long the executor is busy, the bridge holds one event for each descriptor.
type Bridge struct {
	wake chan struct{} // holds a value when a sleeping Wait should look again

	mu       sync.Mutex
	ready    map[core.Token]core.Interest
	order    []core.Token // order[head:] are the keys of ready, oldest first
	head     int
	asleep   bool // Wait is receiving from wake, and nobody has sent yet
	notified bool
	err      error
	timer    *time.Timer
	alarm    time.Time // when timer fires; zero if it is not running
	handoff  handoff
}

// NewBridge returns an empty Bridge.
func NewBridge() *Bridge {
	return &Bridge{
		wake:    make(chan struct{}, 1),
		ready:   map[core.Token]core.Interest{},
		handoff: handoff{resume: make(chan struct{}, 1)},
	}
}

// Post queues events for Wait. It reports whether it has woken an executor that
// needs the caller's processor; see [Bridge.Handoff].
func (b *Bridge) Post(events ...core.Event) (handoff bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, e := range events {
		queued := len(b.ready)
		b.ready[e.Token] |= e.Ready
		if len(b.ready) > queued {
			b.order = append(b.order, e.Token)
		}
	}
	if len(events) == 0 || !b.wakeWait() {
		return false
	}
	b.handoff.due = runtime.GOMAXPROCS(0) == 1
	return b.handoff.due
}

// Fail says that the loop has died. Wait returns err once the queue is empty.
func (b *Bridge) Fail(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.err = err
	b.wakeWait()
}

// Close ends a Handoff, and stops the timer that would keep the bridge alive.
// Post and Notify stay safe.
func (b *Bridge) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.handoff.end()
	if b.timer != nil {
		b.timer.Stop()
	}
}

// Notify implements [core.Poller].
func (b *Bridge) Notify() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.notified = true
	b.wakeWait()
	return nil
}

// Wait implements [core.Poller].
func (b *Bridge) Wait(events []core.Event, timeout time.Duration) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.ready) == 0 {
		b.handoff.end()
	}
	var end time.Time
	for len(b.ready) == 0 && !b.notified && b.err == nil && timeout != 0 {
		if timeout > 0 {
			now := time.Now()
			if end.IsZero() {
				end = now.Add(timeout)
			}
			if !now.Before(end) {
				break
			}
			b.setAlarm(now, end)
		}
		b.asleep = true
		b.mu.Unlock()
		<-b.wake
		b.mu.Lock()
		b.handoff.due = false
	}
	if timeout != 0 {
		b.notified = false
	}
	if len(b.ready) == 0 {
		return 0, b.err
	}
	return b.take(events), nil
}

func (b *Bridge) wakeWait() bool {
	if !b.asleep {
		return false
	}
	b.asleep = false
	b.wake <- struct{}{}
	return true
}

// setAlarm has Wait roused by end. A timer that is due sooner is left to run:
// one needless wake costs less than moving it at every Wait.
func (b *Bridge) setAlarm(now, end time.Time) {
	if !b.alarm.IsZero() && !b.alarm.After(end) {
		return
	}
	b.alarm = end
	if b.timer == nil {
		b.timer = time.AfterFunc(end.Sub(now), b.ring)
	} else {
		b.timer.Reset(end.Sub(now))
	}
}

func (b *Bridge) ring() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.alarm = time.Time{}
	b.wakeWait()
}

func (b *Bridge) take(events []core.Event) int {
	n := min(len(events), len(b.ready))
	for i, t := range b.order[b.head : b.head+n] {
		events[i] = core.Event{Token: t, Ready: b.ready[t]}
		delete(b.ready, t)
	}
	b.head += n
	if b.head >= len(b.ready) { // moving the rest costs no more than taking did
		b.order = b.order[:copy(b.order, b.order[b.head:])]
		b.head = 0
	}
	return n
}
