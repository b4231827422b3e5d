package core

import (
	"sync"
	"sync/atomic"
	"time"
)

// eventBatch is how many events one Wait may bring.
const eventBatch = 256

// A Reactor maps a [Poller]'s tokens to the wakers of the tasks that wait for
// them. Each executor has one, and descriptors reach it through a [Source].
//
// The executor takes events only between polls. No event can fall between a
// failed system call and the storing of a waker, so neither needs a lock.
type Reactor struct {
	ex     *Executor
	poller Poller

	// Executor only.
	table      []*registration // by the low half of a token
	vacant     []uint32
	generation uint32
	events     []Event
	spare      []*registration

	// Any goroutine.
	hasPosts atomic.Bool
	closed   atomic.Bool // set under mu
	mu       sync.Mutex
	posts    []*registration
}

// A registration is a source's stay on one reactor.
type registration struct {
	reactor *Reactor
	token   Token
	readers WakerSet // executor only, as are the next three
	rare    *rareWaits
	ready   Interest
	waited  Interest // the last attempt in these directions had to wait
	watched bool     // the poller has it; the executor sets this under reactor.mu
	state   atomic.Uint32
}

// rareWaits is what many idle connections never need.
type rareWaits struct {
	writers WakerSet
	alarm   Timer // for deadlines
}

func (reg *registration) rareWaits() *rareWaits {
	if reg.rare == nil {
		reg.rare = new(rareWaits)
	}
	return reg.rare
}

// The bits of registration.state.
const (
	posted      uint32 = 1 << iota // in reactor.posts
	leaving                        // a Detach has claimed it
	left                           // deregistered
	interrupted                    // every waiter is to be woken
	readCanceled
	writeCanceled
	readAbandoned // as readCanceled, but kept until the next attempt
	writeAbandoned
)

func (r *Reactor) init(ex *Executor) {
	r.ex = ex
	if r.poller == nil {
		r.poller = &parker{notified: make(chanWaker, 1)}
	} else {
		r.events = make([]Event, eventBatch)
	}
}

func (r *Reactor) sources() int { return len(r.table) - len(r.vacant) }

// watch gives reg a token and its descriptor to the poller. It does nothing once
// a Detach has begun, which wakes the waiters.
func (r *Reactor) watch(reg *registration, fd int) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if reg.state.Load()&leaving != 0 {
		return nil
	}
	index := uint32(len(r.table))
	if n := len(r.vacant) - 1; n >= 0 {
		index, r.vacant = r.vacant[n], r.vacant[:n]
	} else {
		r.table = append(r.table, nil)
	}
	r.generation++
	reg.token = Token(r.generation)<<32 | Token(index)
	r.table[index] = reg
	if err := r.poller.Register(fd, reg.token); err != nil {
		r.forget(reg)
		return err
	}
	reg.watched = true
	return nil
}

// unwatch is safe from any goroutine.
func (r *Reactor) unwatch(reg *registration, fd int) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed.Load() || !reg.watched {
		return nil
	}
	return r.poller.Deregister(fd)
}

func (r *Reactor) forget(reg *registration) {
	if reg.rare != nil {
		reg.rare.alarm.Stop()
	}
	reg.readers, reg.rare = WakerSet{}, nil
	index := uint32(reg.token)
	r.table[index] = nil
	r.vacant = append(r.vacant, index)
	if r.sources() == 0 && len(r.table) > keptCapacity {
		r.table, r.vacant = nil, nil
	}
}

// lookup returns nil for the token of a source that has left.
func (r *Reactor) lookup(t Token) *registration {
	if index := uint32(t); uint(index) < uint(len(r.table)) {
		if reg := r.table[index]; reg != nil && reg.token == t {
			return reg
		}
	}
	return nil
}

func (r *Reactor) wait(timeout time.Duration) ([]Event, error) {
	if timeout == 0 && r.sources() == 0 {
		return nil, nil
	}
	n, err := r.poller.Wait(r.events, timeout)
	if err != nil {
		return nil, err
	}
	return r.events[:n], nil
}

func (r *Reactor) dispatch(events []Event) {
	for _, e := range events {
		if reg := r.lookup(e.Token); reg != nil {
			reg.ready |= e.Ready
			reg.wakeWaiters(e.Ready)
		}
	}
}

func (reg *registration) wakeWaiters(i Interest) {
	cx := &reg.reactor.ex.cx
	if i&Readable != 0 {
		reg.readers.Wake(cx)
	}
	if i&Writable != 0 && reg.rare != nil {
		reg.rare.writers.Wake(cx)
	}
}

// Wake has the executor wake every waiter, to look at the source again. It is
// how other goroutines reach them.
func (reg *registration) Wake() { reg.post(interrupted) }

func (reg *registration) post(extra uint32) {
	if reg.state.Or(posted|extra)&posted != 0 {
		return
	}
	r := reg.reactor
	r.mu.Lock()
	if !r.closed.Load() {
		r.posts = append(r.posts, reg)
		r.hasPosts.Store(true)
	}
	r.mu.Unlock()
	r.ex.wakeLoop()
}

func (r *Reactor) readPosts() {
	if !r.hasPosts.Load() {
		return
	}
	r.mu.Lock()
	posts := r.posts
	r.posts, r.spare = r.spare, nil
	r.hasPosts.Store(false)
	r.mu.Unlock()

	for _, reg := range posts {
		state := reg.state.And(leaving | left | readAbandoned | writeAbandoned)
		if state&(interrupted|left) != 0 {
			reg.wakeWaiters(Readable | Writable)
		}
		if state&readCanceled != 0 {
			r.cancelOne(&reg.readers)
		}
		if state&writeCanceled != 0 && reg.rare != nil {
			r.cancelOne(&reg.rare.writers)
		}
		if state&left != 0 && r.lookup(reg.token) == reg {
			r.forget(reg)
		}
	}
	if cap(posts) <= keptCapacity {
		clear(posts)
		r.spare = posts[:0]
	}
}

func (r *Reactor) cancelOne(waiters *WakerSet) {
	taken, _ := waiters.cancel()
	taken.Wake(&r.ex.cx)
}

// close frees the sources to join another executor.
func (r *Reactor) close() error {
	r.mu.Lock()
	r.closed.Store(true)
	r.posts = nil
	r.mu.Unlock()
	for _, reg := range r.table {
		if reg != nil {
			r.forget(reg)
		}
	}
	return r.poller.Close()
}
