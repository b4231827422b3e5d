package shutdown

import (
	"container/list"
	"sync/atomic"

	"github.com/rouse-rt/rouse/core"
)

// A Line has the connections that are told to stop one after another. Only Len is
// for other goroutines than the worker's.
type Line struct {
	waiting list.List    // of *Turn, the oldest first
	members atomic.Int64 // also those whose turn has come
	closed  bool
	emptied core.WakerSet
}

// A Turn is a future that finishes when one connection is to stop.
type Turn struct {
	line    *Line         // nil once it has left
	place   *list.Element // nil once it has come
	waiters core.WakerSet
}

// Join puts t at the end of the line. In a closed line, it comes at once.
func (l *Line) Join(t *Turn) {
	l.members.Add(1)
	if t.line = l; !l.closed {
		t.place = l.waiting.PushBack(t)
	}
}

// Len returns how many have joined and not left.
func (l *Line) Len() int { return int(l.members.Load()) }

// Waiting returns how many turns are still to come.
func (l *Line) Waiting() int { return l.waiting.Len() }

// Next gives the first that waits its turn.
func (l *Line) Next(cx *core.Context) {
	t := l.waiting.Remove(l.waiting.Front()).(*Turn)
	t.place = nil
	t.waiters.Wake(cx)
}

// Close follows the last Next.
func (l *Line) Close() { l.closed = true }

// Empty returns a future that finishes when all have left.
func (l *Line) Empty() core.Future[core.Void] { return empty{l} }

type empty struct{ line *Line }

func (e empty) Poll(cx *core.Context) (core.Void, error) {
	if e.line.Len() == 0 {
		return core.Void{}, nil
	}
	e.line.emptied.Add(cx.Waker())
	return core.Void{}, core.ErrPending
}

func (empty) Describe(d *core.Description) { d.Add("a stopping worker's connections to end") }

// Poll implements [core.Future]. It may be called again after its result.
func (t *Turn) Poll(cx *core.Context) (core.Void, error) {
	if t.place == nil {
		return core.Void{}, nil
	}
	t.waiters.Add(cx.Waker())
	return core.Void{}, core.ErrPending
}

// Leave says that the connection has ended. A second call does nothing.
func (t *Turn) Leave() {
	l := t.line
	if l == nil {
		return
	}
	if t.place != nil {
		l.waiting.Remove(t.place)
	}
	if *t = (Turn{}); l.members.Add(-1) == 0 {
		l.emptied.Wake(nil)
	}
}
