package future

import (
	"errors"
	"sync/atomic"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/shutdown"
)

// ErrEmpty is the result of [Group.Next] when the group has no child left.
var ErrEmpty = errors.New("future: the group is empty")

// A Group is a set of child tasks whose results are taken as they finish. Its
// owner defers [Group.Close], and no child outlives that.
//
// The zero value is an empty group with no limit. A group belongs to the
// executor of its first Spawn: any task there may use it, its children too. It
// must not be copied after that.
type Group[T any] struct {
	// Limit is how many children may run at once, if it is positive.
	Limit int

	ex       *core.Executor
	worker   *shutdown.State // nil unless ex is a server's
	waiting  fifo[T]         // for room under the limit
	running  []*member[T]
	finished fifo[T]
	len      int
	waiters  core.WakerSet
	closed   bool
	spare    atomic.Pointer[next[T]] // a Next that ended with no result, so that only a result allocates
}

// Spawn makes a task of f, at once or, in order, when the limit allows. It does
// not wait: to hold a producer back, await [Group.Next] while Len is high. A
// closed group cancels f.
func (g *Group[T]) Spawn(cx *core.Context, f core.Future[T]) {
	if g.foreign(cx) {
		core.Cancel(f)
		panic("future: Group.Spawn called on another executor than the group's")
	}
	if g.closed {
		core.Cancel(f)
		return
	}
	if g.ex == nil {
		g.ex, g.worker = cx.Executor(), shutdown.Of(cx.Executor())
	}
	g.len++
	g.waiting.push(&member[T]{group: g, work: child[T, core.Future[T]]{f: f}, background: g.worker != nil && g.worker.InBackground})
	g.start(cx)
}

func (g *Group[T]) foreign(cx *core.Context) bool { return g.ex != nil && g.ex != cx.Executor() }

func (g *Group[T]) start(on core.Spawner) {
	for g.waiting.head != nil && (g.Limit <= 0 || len(g.running) < g.Limit) {
		m := g.waiting.pop()
		m.slot = len(g.running)
		g.running = append(g.running, m)
		if m.background {
			g.worker.AddBackground()
		}
		m.handle = core.Spawn(on, m)
	}
}

// Len returns the number of children whose results have not been taken.
func (g *Group[T]) Len() int { return g.len }

// Next returns a future for the result of the next child to finish: its value,
// its error, or a [*core.PanicError]. The other children go on. With no child
// left it fails with [ErrEmpty]. Cancelling it loses nothing, and discarding its
// value puts that back in the group.
func (g *Group[T]) Next() core.Future[T] {
	if n := g.spare.Swap(nil); n != nil {
		return n
	}
	return &next[T]{g: g}
}

type next[T any] struct {
	g     *Group[T]
	taken *member[T]
}

func (n *next[T]) Poll(cx *core.Context) (zero T, err error) {
	if n.taken, err = n.g.take(cx, true); err != nil {
		if err != core.ErrPending {
			n.Cancel()
		}
		return zero, err
	}
	return n.taken.handle.Poll(cx)
}

func (n *next[T]) Cancel() {
	if n.taken == nil {
		n.g.spare.Store(n)
	}
}

func (n *next[T]) Discard(v T) {
	g, m := n.g, n.taken
	n.taken = nil
	switch {
	case m == nil:
	case g.closed:
		m.work.discard(v)
	default:
		g.len++
		g.finished.pushFront(m)
		g.waiters.Wake(nil)
	}
}

func (g *Group[T]) take(cx *core.Context, spend bool) (*member[T], error) {
	switch {
	case g.foreign(cx):
		return nil, core.ErrWrongExecutor
	case g.len == 0:
		return nil, ErrEmpty
	case g.finished.head == nil:
		g.waiters.Add(cx.Waker())
		return nil, core.ErrPending
	case spend && !cx.Spend():
		return nil, core.ErrPending
	}
	g.len--
	return g.finished.pop(), nil
}

// Join returns a future that finishes when every child has, and drops each value
// as it comes: a lock stays locked, a message stays received. The first error is
// the result and closes the group, which discards the values that Join has not
// reached. Cancelling it leaves the children running.
func (g *Group[T]) Join() core.Future[core.Void] { return drain[T]{g} }

type drain[T any] struct{ g *Group[T] }

func (d drain[T]) Poll(cx *core.Context) (core.Void, error) {
	if d.g.foreign(cx) {
		return core.Void{}, core.ErrWrongExecutor
	}
	for d.g.len > 0 {
		m, err := d.g.take(cx, !cx.InLastTry()) // no child finishes meanwhile, so this ends
		if err != nil {
			return core.Void{}, err
		}
		if _, err := m.handle.Poll(cx); err != nil {
			d.g.Close()
			return core.Void{}, err
		}
	}
	return core.Void{}, nil
}

// Close cancels the children and discards the values that were not taken. When it
// returns, their defers have run; only a child that closes its own group goes
// on, until it next waits. Closing again does nothing.
func (g *Group[T]) Close() {
	members := g.running
	for g.waiting.head != nil {
		members = append(members, g.waiting.pop())
	}
	for g.finished.head != nil {
		members = append(members, g.finished.pop())
	}
	g.running, g.len, g.closed = nil, 0, true
	g.waiters.Wake(nil)
	cancelEach(0, len(members), func(i int) { members[i].stop() })
}

// A member is the future of a child's task.
type member[T any] struct {
	group   *Group[T]
	work    child[T, core.Future[T]]
	handle  *core.JoinHandle[T] // nil while it waits for room
	next    *member[T]
	slot    int // in group.running
	polling bool

	background bool // like the task that spawned it, a stopping server does not wait for it
}

func (m *member[T]) Poll(cx *core.Context) (v T, err error) {
	if m.polling = true; m.background {
		v, err = shutdown.PollInBackground(m.group.worker, cx, &m.work)
	} else {
		v, err = m.work.poll(cx)
	}
	if m.polling = false; err != core.ErrPending {
		if m.work.retain(); m.group.closed {
			m.work.discard(v)
		}
		m.leave(cx, cx)
	}
	return v, err
}

// Cancel comes from the executor: after a panic, an abort, or as it shuts down.
func (m *member[T]) Cancel() {
	defer m.leave(m.group.ex, nil)
	m.work.cancel()
}

func (m *member[T]) TaskName() string { return m.work.name() }

// leave lists m as finished. Its handle has the result before another task runs.
func (m *member[T]) leave(on core.Spawner, cx *core.Context) {
	g := m.group
	if m.background {
		g.worker.BackgroundTasks--
	}
	if g.closed {
		return
	}
	n := len(g.running) - 1
	last := g.running[n]
	last.slot = m.slot
	g.running[m.slot], g.running[n] = last, nil
	g.running = g.running[:n]
	g.finished.push(m)
	g.waiters.Wake(cx)
	g.start(on)
}

// stop cancels the work now, since Abort alone would let it outlive Close.
func (m *member[T]) stop() {
	if m.work.held {
		v, _, _ := m.handle.TryWait() // it has ended, without an error
		m.work.discard(v)
		return
	}
	if m.handle != nil {
		m.handle.Abort()
	}
	if !m.polling {
		m.work.cancel()
	}
}

type fifo[T any] struct{ head, tail *member[T] }

func (q *fifo[T]) push(m *member[T]) {
	if q.head == nil {
		q.head = m
	} else {
		q.tail.next = m
	}
	q.tail = m
}

func (q *fifo[T]) pushFront(m *member[T]) {
	if m.next, q.head = q.head, m; q.tail == nil {
		q.tail = m
	}
}

func (q *fifo[T]) pop() *member[T] {
	m := q.head
	if q.head, m.next = m.next, nil; q.head == nil {
		q.tail = nil
	}
	return m
}
