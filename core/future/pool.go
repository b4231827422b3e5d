package future

import (
	"container/list"
	"runtime"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/rouse-rt/rouse/core"
)

// A Pool bounds how many calls of [BlockingOn] run at once; the rest wait their
// turn, in order. Any executors may share one. It keeps no goroutine while idle,
// and needs no closing.
type Pool struct {
	mu      sync.Mutex
	free    int
	waiting list.List // of runner

	warned atomic.Bool // a long wait is not to be logged, or has been
}

// A runner ends by calling its pool's release.
type runner interface{ run() }

// NewPool returns a pool that runs up to limit calls at once. It panics if limit
// is not positive.
func NewPool(limit int) *Pool {
	if limit <= 0 {
		panic("future: a pool's limit must be positive")
	}
	p := &Pool{free: limit}
	p.warned.Store(true) // whoever chose the limit knows of it
	return p
}

// submit starts r, or returns its place in the queue.
func (p *Pool) submit(r runner) *list.Element {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.free == 0 {
		return p.waiting.PushBack(r)
	}
	p.free--
	go r.run()
	return nil
}

// withdraw takes a runner out of the queue, unless it has started.
func (p *Pool) withdraw(place *list.Element) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiting.Remove(place)
}

func (p *Pool) release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if first := p.waiting.Front(); first != nil {
		go p.waiting.Remove(first).(runner).run()
	} else {
		p.free++
	}
}

// executorLimit bounds the calls of Blocking from one executor. A call that is
// stuck in the kernel holds a thread, and Go dies at 10,000 of those.
const executorLimit = 256

// executorPools maps a weak.Pointer[core.Executor] to its *Pool.
var executorPools sync.Map

func poolOf(ex *core.Executor) *Pool {
	key := weak.Make(ex)
	p, ok := executorPools.Load(key)
	if !ok {
		p = &Pool{free: executorLimit}
		executorPools.Store(key, p) // only ex's own tasks get here, one at a time
		runtime.AddCleanup(ex, func(key weak.Pointer[core.Executor]) { executorPools.Delete(key) }, key)
	}
	return p.(*Pool)
}
