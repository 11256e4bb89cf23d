package store

import (
	"context"
	"maps"
	"sync"
)

// Memory is the store of tests. The zero value is empty.
type Memory struct {
	mu      sync.Mutex
	records map[Key]Record
}

// Records returns a copy of all records.
func (m *Memory) Records() map[Key]Record {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.records)
}

// Reset takes over records in place of those it has.
func (m *Memory) Reset(records map[Key]Record) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.records = records
}

// Load is part of Store.
func (m *Memory) Load(_ context.Context, key Key) (Record, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	record := m.records[key]
	record.Key = key
	return record, nil
}

// Save is part of Store.
func (m *Memory) Save(_ context.Context, writes []Write) []error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.records == nil {
		m.records = map[Key]Record{}
	}
	results := make([]error, len(writes))
	for i, w := range writes {
		if stored, found := m.records[w.Key]; found && stored.Version != w.Replaces {
			results[i] = ErrConflict
		} else {
			m.records[w.Key] = w.Record
		}
	}
	return results
}

// Scan is part of Store.
func (m *Memory) Scan(_ context.Context, visit func(Record) error) error {
	for _, record := range m.Records() {
		if err := visit(record); err != nil {
			return err
		}
	}
	return nil
}

// Doubts is part of Store.
func (*Memory) Doubts(context.Context) []string { return nil }

// Close is part of Store.
func (*Memory) Close() error { return nil }
