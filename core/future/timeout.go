package future

import (
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/expired"
)

// ErrTimeout is the error of [Timeout] and [Deadline]. It matches both
// [os.ErrDeadlineExceeded] and [context.DeadlineExceeded], and is a net.Error.
var ErrTimeout error = expired.Error("future: timed out")

// Timeout returns a future for f's result that waits at most d, counted from
// its first poll. After that it cancels f and fails with [ErrTimeout]. A result
// that is ready wins, however late the executor comes to look: f gets a
// [core.LastTry], which if d is not positive is its only one. Cancelling the
// future cancels f.
func Timeout[T any, F core.Future[T]](d time.Duration, f F) core.Future[T] {
	return &timeout[T, F]{work: child[T, F]{f: f}, limit: d}
}

type timeout[T any, F core.Future[T]] struct {
	work  child[T, F]
	limit time.Duration
	timer *core.Timer // nil until work has to wait: a ready result needs no clock
}

func (t *timeout[T, F]) Poll(cx *core.Context) (v T, err error) {
	if t.timer == nil {
		if t.limit > 0 {
			if v, err = t.work.poll(cx); err != core.ErrPending {
				return v, err
			}
		}
		t.timer = core.Sleep(t.limit)
		_, err = t.timer.Poll(cx)
	} else if _, err = t.timer.Poll(cx); err == core.ErrPending {
		if v, err = t.work.poll(cx); err != core.ErrPending {
			t.timer.Stop()
		}
		return v, err
	}
	if err == nil { // the time is up
		if v, err = core.LastTry(cx, &t.work); err == core.ErrPending {
			err = ErrTimeout
		}
	}
	if err != core.ErrPending {
		t.work.cancel()
	}
	return v, err
}

func (t *timeout[T, F]) Cancel() {
	if t.timer != nil {
		t.timer.Stop()
	}
	t.work.cancel()
}

func (t *timeout[T, F]) Discard(v T) { t.work.discard(v) }

func (t *timeout[T, F]) retain() { t.work.retain() }

func (t *timeout[T, F]) TaskName() string { return t.work.name() }

// Deadline is [Timeout] with a point in time. If that has passed at the first
// poll, f is cancelled untried, so that a loop under one deadline ends even when
// its input is always ready. As in package net, the zero time means no deadline.
func Deadline[T any, F core.Future[T]](when time.Time, f F) core.Future[T] {
	if when.IsZero() {
		return f
	}
	return &deadline[T, F]{timeout: timeout[T, F]{work: child[T, F]{f: f}}, when: when}
}

type deadline[T any, F core.Future[T]] struct {
	timeout[T, F]
	when  time.Time
	alarm core.Timer
}

func (d *deadline[T, F]) Poll(cx *core.Context) (zero T, err error) {
	if d.timer == nil {
		if time.Until(d.when) <= 0 {
			d.work.cancel()
			return zero, ErrTimeout
		}
		d.timer = &d.alarm
		d.timer.ResetAt(d.when)
	}
	return d.timeout.Poll(cx)
}
