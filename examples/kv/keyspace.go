package main

import (
	"bytes"
	"sync"
	"time"
)

// A keyspace is shared by all workers, which hold its lock for one command.
type keyspace struct {
	sync.Mutex
	entries map[string]*entry
}

type entry struct {
	value   []byte
	expires time.Time
	reaper  *time.Timer // nil if it does not expire
}

// get returns nil for a key that is missing or has expired.
func (k *keyspace) get(key []byte) *entry {
	e := k.entries[string(key)]
	if e != nil && e.reaper != nil && time.Until(e.expires) <= 0 {
		k.remove(key, e)
		return nil
	}
	return e
}

// set copies value, and leaves the key's time to live as it is.
func (k *keyspace) set(key, value []byte) *entry {
	e := k.get(key)
	if e == nil {
		e = new(entry)
		k.entries[string(key)] = e
	}
	if cap(e.value) > 2*len(value)+8 {
		e.value = nil
	}
	e.value = append(e.value[:0], value...)
	return e
}

func (k *keyspace) remove(key []byte, e *entry) {
	e.persist()
	delete(k.entries, string(key))
}

// expire has the key removed after ttl, even if nobody asks for it again.
func (k *keyspace) expire(key []byte, e *entry, ttl time.Duration) {
	e.persist()
	own := bytes.Clone(key)
	e.expires = time.Now().Add(ttl)
	e.reaper = time.AfterFunc(ttl, func() {
		k.Lock()
		defer k.Unlock()
		k.get(own)
	})
}

func (e *entry) persist() {
	if e.reaper != nil {
		e.reaper.Stop()
		e.reaper = nil
	}
}
