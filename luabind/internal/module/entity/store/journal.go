package store

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
)

// One commit takes what has queued during the last, up to these limits.
const (
	batchWrites = 1024
	batchBytes  = 8 << 20
)

// A server takes several commits at once. A file has one writer.
const serverCommitters = 4

// A Journal is a node's way to its store. It opens that at first use, and lets the writes
// of many entities share one commit. Any goroutine may call its methods, and none of them waits but Flush.
type Journal struct {
	// Commits counts those that were tried.
	Commits atomic.Int64

	place Place
	warn  func(text string)
	// memory answers on the caller's goroutine, so that a test's order can be replayed.
	memory *Memory
	ctx    context.Context
	cancel context.CancelFunc
	// opening is a lock whose wait can end. It guards the making of store.
	opening chan struct{}
	store   atomic.Pointer[Store]

	mu         sync.Mutex
	queue      []queued
	committers int
	// idle is closed, unless nil, when the last committer ends.
	idle chan struct{}
}

type queued struct {
	Write
	done func(error)
}

// NewJournal does not touch the store. warn is told of a server that may lose writes.
func NewJournal(place Place, warn func(text string)) *Journal {
	j := &Journal{place: place, warn: warn, opening: make(chan struct{}, 1)}
	j.ctx, j.cancel = context.WithCancel(context.Background())
	return j
}

// NewMemoryJournal returns a journal that calls back before its methods return.
func NewMemoryJournal(memory *Memory) *Journal {
	j := NewJournal("in memory", nil)
	j.memory = memory
	return j
}

func (j *Journal) open(ctx context.Context) (Store, error) {
	if s := j.store.Load(); s != nil {
		return *s, nil
	}
	select {
	case j.opening <- struct{}{}:
		defer func() { <-j.opening }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if s := j.store.Load(); s != nil {
		return *s, nil
	}
	s, err := j.place.Open(ctx)
	if err != nil {
		return nil, err
	}
	for _, doubt := range s.Doubts(ctx) {
		j.warn(j.place.Explain(errors.New("it may lose saves that it has acknowledged: " + doubt)).Error())
	}
	j.store.Store(&s)
	return s, nil
}

func (j *Journal) explain(err error) error {
	if err == nil || errors.Is(err, ErrConflict) {
		return err
	}
	return j.place.Explain(err)
}

// Load calls done with a record.
func (j *Journal) Load(key Key, done func(Record, error)) {
	if j.memory != nil {
		done(j.memory.Load(j.ctx, key))
		return
	}
	go func() {
		ctx, cancel := context.WithTimeout(j.ctx, Timeout)
		defer cancel()
		var record Record
		s, err := j.open(ctx)
		if err == nil {
			record, err = s.Load(ctx, key)
		}
		done(record, j.explain(err))
	}()
}

// Save calls done with the result of a write. The next write of that key must wait for that.
func (j *Journal) Save(write Write, done func(error)) {
	if j.memory != nil {
		done(j.memory.Save(j.ctx, []Write{write})[0])
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.queue = append(j.queue, queued{write, done})
	if j.committers == 0 || j.committers < serverCommitters && !j.place.IsFile() {
		j.committers++
		go func() {
			for batch := j.take(); batch != nil; batch = j.take() {
				j.commit(batch)
			}
		}()
	}
}

// take ends its committer by returning nil.
func (j *Journal) take() []queued {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.queue) == 0 {
		if j.queue, j.committers = nil, j.committers-1; j.committers == 0 && j.idle != nil {
			close(j.idle)
			j.idle = nil
		}
		return nil
	}
	count := 0
	for size := 0; count < min(len(j.queue), batchWrites) && size < batchBytes; count++ {
		size += len(j.queue[count].Data)
	}
	batch := j.queue[:count]
	j.queue = j.queue[count:]
	return batch
}

func (j *Journal) commit(batch []queued) {
	ctx, cancel := context.WithTimeout(j.ctx, Timeout)
	defer cancel()
	writes := make([]Write, len(batch))
	for i := range batch {
		writes[i] = batch[i].Write
	}
	j.Commits.Add(1)
	s, err := j.open(ctx)
	results := forAll(writes, err)
	if err == nil {
		results = s.Save(ctx, writes)
	}
	for i, result := range results {
		batch[i].done(j.explain(result))
	}
}

// Flush returns once no write waits. When ctx ends, they all fail.
func (j *Journal) Flush(ctx context.Context) {
	defer context.AfterFunc(ctx, j.cancel)()
	j.mu.Lock()
	if j.committers > 0 && j.idle == nil {
		j.idle = make(chan struct{})
	}
	idle := j.idle
	j.mu.Unlock()
	if idle != nil {
		<-idle
	}
}

// Close fails what is under way, and closes the store.
func (j *Journal) Close() error {
	j.cancel()
	j.opening <- struct{}{} // never given back, so the store stays closed
	if s := j.store.Load(); s != nil {
		return (*s).Close()
	}
	return nil
}
