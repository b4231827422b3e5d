package future

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/rouse-rt/rouse/core"
)

// A futureSet polls any number of children. Each has a waker of its own, and they
// are polled in the order in which they were woken.
type futureSet[T any, F core.Future[T]] struct {
	children []child[T, F]
	branches []branch // one for each child
	woken    *wakeQueue
	cx       core.Context // of the child that is being polled
	first    F            // never changes; it lends the futureSet its name
	left     int          // children that are not over
}

func (c *futureSet[T, F]) init(futures []F) {
	c.first, c.left, c.woken = futures[0], len(futures), new(wakeQueue)
	c.children, c.branches = make([]child[T, F], len(futures)), make([]branch, len(futures))
	for i, f := range futures {
		c.children[i].f = f
		b := &c.branches[i]
		b.queue, b.index = c.woken, i
		b.state.Store(queued)
		c.woken.push(b)
	}
}

// poll passes each result to finished, until that returns true. A child that is
// woken meanwhile waits for the next poll, or one that yields would never stop.
func (c *futureSet[T, F]) poll(cx *core.Context, finished func(i int, v T, err error) bool) bool {
	var zero T
	if c.left == 0 {
		return finished(0, zero, errOver)
	}
	if !cx.Proceed() {
		return false
	}
	lastTry := cx.InLastTry()
	if lastTry {
		for i := range c.branches {
			c.branches[i].Wake()
		}
		defer cx.SpendBytes(childCost) // once, which leaves budget for what follows
	}
	for n := c.woken.watch(cx.Waker()); n > 0 && (lastTry || cx.Proceed()); n-- {
		b := c.woken.pop()
		if b.state.And(^queued)&over != 0 {
			continue
		}
		c.cx = *cx.WithWaker(b)
		v, err := pollOneOf(&c.cx, &c.children[b.index])
		if !lastTry {
			cx.SpendBytes(childCost)
		}
		if err == core.ErrPending {
			continue
		}
		b.state.Or(over)
		if _, needed := any(c.children[b.index].f).(core.Discarder[T]); !needed {
			c.children[b.index] = child[T, F]{over: true}
		}
		c.left--
		if finished(b.index, v, err) {
			return true
		}
	}
	return false
}

// childCost lets a poll reach 1,280 children. It is counted in bytes, so that a
// receive in a select is still one operation.
const childCost = 1<<10 - 320

func (c *futureSet[T, F]) cancel() {
	c.left = 0
	// All before the first Cancel, which may wake the others.
	for i := range c.branches {
		c.branches[i].state.Or(over)
	}
	cancelEach(0, len(c.children), func(i int) { c.children[i].cancel() })
}

func (c *futureSet[T, F]) name(combinator string) string {
	return fmt.Sprintf("%s(%s, %d in all)", combinator, core.TaskName(c.first), len(c.branches))
}

// A branch is the waker of one child. It does not point to the futureSet, so a
// stale one keeps no future or result alive.
type branch struct {
	queue *wakeQueue
	next  *branch // under queue.mu
	index int
	state atomic.Uint32
}

// The bits of branch.state.
const (
	queued uint32 = 1 << iota // cleared before the poll, so a wake during it is kept
	over
)

func (b *branch) Wake() {
	if b.state.Or(queued) != 0 {
		return
	}
	q := b.queue
	q.mu.Lock()
	q.push(b)
	parent := q.parent.Take()
	q.mu.Unlock()
	parent.Wake(nil)
}

// Done lets a long-lived [core.WakerSet] forget the branch.
func (b *branch) Done() bool { return b.state.Load()&over != 0 }

// A wakeQueue lists the branches that were woken, from any goroutine.
type wakeQueue struct {
	mu         sync.Mutex
	head, tail *branch
	len        int
	parent     core.WakerSet
}

// push needs mu once the queue is shared.
func (q *wakeQueue) push(b *branch) {
	if q.head == nil {
		q.head = b
	} else {
		q.tail.next = b
	}
	q.tail = b
	q.len++
}

// watch has w woken by the next push, and returns the length until then.
func (q *wakeQueue) watch(w core.Waker) int {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.parent.Add(w)
	return q.len
}

func (q *wakeQueue) pop() *branch {
	q.mu.Lock()
	defer q.mu.Unlock()
	b := q.head
	q.head, b.next = b.next, nil
	q.len--
	return b
}
