package heldlock

import (
	"context"
	"log"
	"sync"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/tasksync"
)

type table struct {
	mu     sync.Mutex
	rw     sync.RWMutex
	shards []*embeds
	n      int
}

type embeds struct{ sync.Mutex }

var global sync.Mutex

func nap(co *core.Co) error { return core.Do(co, core.Sleep(1)) }

func (t *table) deferred(co *core.Co) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return core.Do(co, core.Sleep(1)) // want `t.mu, locked on line 27, is held across this await`
}

func (t *table) deferredInALiteral(co *core.Co) {
	t.rw.RLock()
	defer func() { t.rw.RUnlock() }()
	nap(co) // want `t.rw, locked`
}

func (t *table) unlockedInTime(co *core.Co) {
	for range 3 {
		t.mu.Lock()
		t.n++
		t.mu.Unlock()
		t.rw.RLock()
		t.rw.RUnlock()
		nap(co)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
}

func (t *table) wrongOne(co *core.Co, other *table) {
	t.mu.Lock()
	other.mu.Lock()
	other.mu.Unlock()
	core.Await(co, core.Sleep(1)) // want `t.mu, locked`
	t.mu.Unlock()
}

func embedded(co *core.Co, e *embeds, l sync.Locker) {
	e.Lock()
	nap(co) // want `e, locked`
	e.Mutex.Unlock()
	nap(co)
	l.Lock()
	nap(co) // want `l, locked`
	l.Unlock()
	global.Lock()
	nap(co) // want `global, locked`
	global.Unlock()
}

func (t *table) elements(co *core.Co, i int) {
	t.shards[i].Lock()
	nap(co) // want `t.shards\[i\], locked`
	t.shards[i].Unlock()
	nap(co)
}

func (t *table) earlyExits(co *core.Co) error {
	t.mu.Lock()
	if t.n == 0 {
		t.mu.Unlock()
		return nap(co)
	}
	switch t.n {
	case 1:
		panic("one")
	case 2:
		log.Fatalf("two")
	default:
		t.mu.Unlock()
	}
	return nap(co)
}

func (t *table) forgottenOnOnePath(co *core.Co) {
	for {
		nap(co) // want `t.mu, locked`
		t.mu.Lock()
		if t.n == 0 {
			continue
		}
		t.mu.Unlock()
	}
}

func (t *table) waitsUnlocked(co *core.Co) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for t.n == 0 {
		t.mu.Unlock()
		nap(co)
		t.mu.Lock()
	}
}

func (t *table) conditional(co *core.Co, shared bool) {
	if shared {
		t.mu.Lock()
	}
	t.n++
	if shared {
		t.mu.Unlock()
	}
	nap(co)
	if shared {
		t.mu.Lock()
		defer t.mu.Unlock()
	}
	nap(co) // want `t.mu, locked`
}

func (t *table) tries(co *core.Co) {
	if t.rw.TryRLock() {
		nap(co) // want `t.rw, locked`
		t.rw.RUnlock()
	}
	for !t.mu.TryLock() {
		nap(co)
	}
	nap(co) // want `t.mu, locked`
	t.mu.Unlock()
}

func (t *table) finishAndUnlock() { t.n++; t.mu.Unlock() }

func (t *table) count() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.n
}

func (t *table) throughHelpers(co *core.Co, other *table) {
	t.mu.Lock()
	other.count()
	nap(co) // want `t.mu, locked`
	t.finishAndUnlock()
	nap(co)
	unlock := func() { t.mu.Unlock() }
	t.mu.Lock()
	unlock()
	nap(co)
	wait := func() { nap(co) }
	t.mu.Lock()
	wait() // want `t.mu, locked`
	t.mu.Unlock()
}

func (t *table) asValues(co *core.Co) {
	t.mu.Lock()
	unlock := sync.OnceFunc(t.mu.Unlock)
	defer unlock()
	unlock()
	nap(co)
}

func spawn(co *core.Co) { core.Spawn(co.Context(), core.AsyncVoid(nap)) }

func (t *table) noAwait(co *core.Co) {
	t.mu.Lock()
	defer t.mu.Unlock()
	spawn(co)
	core.Spawn(co.Context(), core.AsyncVoid(func(co *core.Co) error { return nap(co) }))
}

func (t *table) inClosures(co *core.Co) {
	func() {
		t.mu.Lock()
		defer t.mu.Unlock()
	}()
	go func() { t.mu.Lock() }()
	core.Do(co, future.Blocking(func(context.Context) (int, error) {
		t.mu.Lock()
		defer t.mu.Unlock()
		return t.n, nil
	}))
	func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		nap(co) // want `t.mu, locked`
	}()
}

func locals(co *core.Co) {
	var unshared, captured sync.Mutex
	unshared.Lock()
	defer unshared.Unlock()
	nap(co)
	go func() { captured.Lock() }()
	captured.Lock()
	nap(co) // want `captured, locked`
}

func ours(co *core.Co, mu *tasksync.Mutex) {
	core.Do(co, mu.Lock())
	defer mu.Unlock()
	nap(co)
}
