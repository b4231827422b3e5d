// Package shrinkmap has a map that gives its memory back, which Go's never does.
package shrinkmap

import "maps"

// Map has no lock. The zero value is empty.
type Map[K comparable, V any] struct {
	m    map[K]V
	peak int // of len(m), since m was made
}

// Len returns the number of keys.
func (m *Map[K, V]) Len() int { return len(m.m) }

// Get returns the zero value for a key that is not there.
func (m *Map[K, V]) Get(key K) V { return m.m[key] }

// Set adds or replaces a key.
func (m *Map[K, V]) Set(key K, value V) {
	if m.m == nil {
		m.m = map[K]V{}
	}
	m.m[key] = value
	m.peak = max(m.peak, len(m.m))
}

// Delete takes constant time on average.
func (m *Map[K, V]) Delete(key K) {
	if delete(m.m, key); len(m.m) < m.peak/8 {
		m.m, m.peak = maps.Collect(maps.All(m.m)), len(m.m)
	}
}
