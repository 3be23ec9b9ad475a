// Package cache is a bounded map that forgets what has gone unused longest.
package cache

import "sync"

// Map keeps at least the last size entries used, and never over twice that.
// It is safe for concurrent use.
type Map[K comparable, V any] struct {
	size int

	mu         sync.Mutex
	young, old map[K]V
}

// New returns an empty Map.
func New[K comparable, V any](size int) *Map[K, V] {
	return &Map[K, V]{size: size, young: map[K]V{}}
}

// Get returns the value for key, if it is still held.
func (m *Map[K, V]) Get(key K) (V, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.getLocked(key)
}

// Ensure returns the value for key, which create makes if there is none.
func (m *Map[K, V]) Ensure(key K, create func() V) V {
	m.mu.Lock()
	defer m.mu.Unlock()
	value, ok := m.getLocked(key)
	if !ok {
		value = create()
		m.putLocked(key, value)
	}
	return value
}

// Put sets the value for key.
func (m *Map[K, V]) Put(key K, value V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.putLocked(key, value)
}

// Clear forgets everything.
func (m *Map[K, V]) Clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.young, m.old = map[K]V{}, nil
}

func (m *Map[K, V]) getLocked(key K) (V, bool) {
	value, ok := m.young[key]
	if !ok {
		if value, ok = m.old[key]; ok {
			m.putLocked(key, value)
		}
	}
	return value, ok
}

func (m *Map[K, V]) putLocked(key K, value V) {
	if _, held := m.young[key]; !held && len(m.young) >= m.size {
		m.young, m.old = map[K]V{}, m.young
	}
	m.young[key] = value
}
