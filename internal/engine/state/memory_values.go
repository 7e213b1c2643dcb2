package state

import (
	"bytes"
	"context"
	"errors"
	"time"
)

const (
	maxValueBytes = 256 << 20
	valueOverhead = 128
)

var errValuesFull = errors.New("the memory store is full; use a store on disk or Redis")

type value struct {
	data []byte
	// expires is zero for a value that is kept for ever.
	expires time.Time
}

// live returns a value that has not expired, and drops one that has.
func (m *Memory) live(key string, now time.Time) []byte {
	v := m.values[key]
	if !v.expires.IsZero() && !now.Before(v.expires) {
		m.drop(key)
		return nil
	}
	return v.data
}

func (m *Memory) drop(key string) {
	if v, ok := m.values[key]; ok {
		m.valueBytes -= len(v.data) + valueOverhead
		delete(m.values, key)
	}
}

func (m *Memory) put(key string, data []byte, lifetime time.Duration, now time.Time) error {
	if m.valueBytes-len(m.values[key].data)+len(data)+valueOverhead > maxValueBytes {
		return errValuesFull
	}
	m.drop(key)
	v := value{data: bytes.Clone(data)}
	if lifetime > 0 {
		v.expires = now.Add(lifetime)
	}
	m.values[key] = v
	m.valueBytes += len(data) + valueOverhead
	return nil
}

// Get implements Store.
func (m *Memory) Get(_ context.Context, key string) ([]byte, error) {
	now := m.lock()
	defer m.mu.Unlock()
	return bytes.Clone(m.live(key, now)), nil
}

// Put implements Store.
func (m *Memory) Put(_ context.Context, key string, data []byte, lifetime time.Duration) error {
	now := m.lock()
	defer m.mu.Unlock()
	return m.put(key, data, lifetime, now)
}

// PutNew implements Store.
func (m *Memory) PutNew(_ context.Context, key string, data []byte, lifetime time.Duration) ([]byte, error) {
	now := m.lock()
	defer m.mu.Unlock()
	if old := m.live(key, now); old != nil {
		return bytes.Clone(old), nil
	}
	return data, m.put(key, data, lifetime, now)
}

// Pop implements Store.
func (m *Memory) Pop(_ context.Context, key string) ([]byte, error) {
	now := m.lock()
	defer m.mu.Unlock()
	data := m.live(key, now)
	m.drop(key)
	return data, nil
}
