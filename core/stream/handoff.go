package stream

import (
	"net"
	"os"
	"sync"
	"time"

	"github.com/rouse-rt/rouse/core"
)

// A handoff carries the blocking calls of goroutines, one at a time, to a task that
// polls them. The task polls under mu, so a caller can take its call back at any
// moment, and the task never touches it again.
type handoff[C any] struct {
	mu       sync.Mutex
	changed  sync.Cond
	call     C
	state    handoffState
	err      error // the call's result
	closed   error // what calls give from now on
	task     core.WakerSet
	deadline time.Time
	alarm    *time.Timer
}

type handoffState uint8

const (
	noCall handoffState = iota
	asked
	answered
)

func (l *handoff[C]) init() { l.changed.L = &l.mu }

// do blocks until the task has finished call, and returns what that left in it.
func (l *handoff[C]) do(call C) (C, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.callErr()
	for ; err == nil && l.state != noCall; err = l.callErr() {
		l.changed.Wait()
	}
	if err != nil {
		return call, err
	}
	l.call, l.state = call, asked
	l.task.Wake(nil)
	for l.state == asked && err == nil {
		l.changed.Wait()
		err = l.callErr()
	}
	if l.state == answered {
		err = l.err
	}
	var zero C
	call, l.call, l.state = l.call, zero, noCall
	l.changed.Broadcast()
	return call, err
}

func (l *handoff[C]) callErr() error {
	if l.closed != nil {
		return l.closed
	}
	if !l.deadline.IsZero() && time.Until(l.deadline) <= 0 {
		return os.ErrDeadlineExceeded
	}
	return nil
}

// serve is the task's side. It reports false once the handoff is closed.
func (l *handoff[C]) serve(cx *core.Context, poll func(*core.Context, *C) error) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed != nil {
		return false
	}
	if l.state == asked {
		if err := poll(cx, &l.call); err != core.ErrPending {
			l.err, l.state = err, answered
			l.changed.Broadcast()
		}
	}
	l.task.Add(cx.Waker())
	return true
}

func (l *handoff[C]) setDeadline(t time.Time) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed != nil {
		return net.ErrClosed
	}
	if l.deadline = t; !t.IsZero() {
		t = time.Now().Add(time.Until(t)) // on the monotonic clock, as the alarm is
		l.deadline = t
	}
	switch {
	case l.alarm != nil && t.IsZero():
		l.alarm.Stop()
	case l.alarm != nil:
		l.alarm.Reset(time.Until(t))
	case !t.IsZero():
		l.alarm = time.AfterFunc(time.Until(t), l.expire)
	}
	return nil
}

func (l *handoff[C]) expire() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.changed.Broadcast()
}

// close gives net.ErrClosed if it is not the first.
func (l *handoff[C]) close(reason error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed != nil {
		return net.ErrClosed
	}
	l.closed = reason
	if l.alarm != nil {
		l.alarm.Stop()
	}
	l.changed.Broadcast()
	l.task.Wake(nil)
	return nil
}

// reason returns what the handoff was closed with.
func (l *handoff[C]) reason() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.closed
}
