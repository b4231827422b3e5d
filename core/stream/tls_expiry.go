package stream

import (
	"slices"
	"sync"
	"time"
)

// keySweep is the time between sweeps. Expanded keys last for one to two of these
// after their last use.
const keySweep = 2 * time.Second

// The values of compactTLS.keyUse.
const (
	keysUnlisted = iota
	keysUnused   // since the last sweep
	keysUsed
)

// A keyExpiry drops the expanded keys of idle connections, for all that share a
// config. Its one timer is Go's, so it needs no executor, and runs only while
// there are keys to drop.
type keyExpiry struct {
	mu       sync.Mutex
	conns    []*compactTLS
	sweeping bool
}

// usedKeys has to come after the use, or a sweep in between could miss the keys.
func (c *compactTLS) usedKeys() {
	if c.keyUse.Load() != keysUsed && c.keyUse.Swap(keysUsed) == keysUnlisted {
		c.shared.Value().expiry.add(c)
	}
}

func (e *keyExpiry) add(c *compactTLS) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.conns = append(e.conns, c); !e.sweeping {
		e.sweeping = true
		time.AfterFunc(keySweep, e.sweep)
	}
}

// sweep walks the list without the lock, which executors wait for.
func (e *keyExpiry) sweep() {
	e.mu.Lock()
	conns := e.conns
	e.conns = nil
	e.mu.Unlock()

	conns = slices.DeleteFunc(conns, (*compactTLS).expireKeys)
	if len(conns) <= cap(conns)/4 {
		conns = append([]*compactTLS(nil), conns...)
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	e.conns = append(conns, e.conns...)
	if e.sweeping = len(e.conns) > 0; e.sweeping {
		time.AfterFunc(keySweep, e.sweep)
	}
}

// expireKeys drops keys that were not used since the last call, and reports if it did.
func (c *compactTLS) expireKeys() bool {
	if c.keyUse.CompareAndSwap(keysUnused, keysUnlisted) {
		c.records.Shrink()
		return true
	}
	c.keyUse.Store(keysUnused)
	return false
}
