package entity

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/host/pack"
	"luanet/luabind/internal/lua/vm"
	"luanet/luabind/internal/module/entity/store"
)

// recordFormat is a record's first byte. skynet.pack's bytes of one table follow.
const recordFormat = 1

var errOutdated = errors.New("the store has a newer version, which another node or program has saved; this service is ended")

// encode raises if the table cannot be stored.
func encode(L *lua.LState, state *lua.LTable) string {
	record := string(rune(recordFormat)) + pack.EncodeForExport(L, []lua.LValue{state})
	if len(record) > store.MaxRecord {
		vm.Raise(L, "the entity's record has %d bytes, and the limit is %d MiB", len(record), store.MaxRecord>>20)
	}
	return record
}

// decode returns the table of a record.
func decode(L *lua.LState, record string) (*lua.LTable, error) {
	if record == "" {
		return nil, errors.New("its record is empty")
	} else if record[0] != recordFormat {
		return nil, fmt.Errorf("its record has format %d, and this luanet reads format %d", record[0], recordFormat)
	}
	top := L.GetTop()
	defer L.SetTop(top)
	vm.Return(L, pack.Unpack, lua.LString(record[1:]))
	if err := vm.PCallPinned(L, 1, lua.MultRet, nil); err != nil {
		return nil, fmt.Errorf("its record is damaged: %w", err)
	}
	state, isTable := vm.Arg(L, top+1).(*lua.LTable)
	if !isTable || L.GetTop() != top+1 {
		return nil, errors.New("its record is damaged: it is not one table")
	}
	return state, nil
}

// maxDoubtful failed writes in a row are remembered. It is the first of an outage that may have landed.
const maxDoubtful = 16

type digest [sha256.Size]byte

func digestOf(record string) digest { return sha256.Sum256([]byte(record)) }

// saving is an entity's side of the store.
type saving struct {
	version int64
	// digest is that of the stored record, or zero if that is not known.
	digest digest
	// doubtful are the writes of the next version that have failed, and may have landed all the same.
	doubtful []digest
	// writing is in flight, next follows it, and loads wait for both.
	writing, next *write
	loads         []func()
}

// A write stands for all the saves that came while the last was in flight. The newest record includes the others.
type write struct {
	by      *life
	record  string
	digest  digest
	waiters []func(error)
}

// fetch takes the lock. It reads the record, once all that an earlier life saved has been written.
func (e *entity) fetch(done func(store.Record, error)) {
	load := func() { e.shard.kind.journal.Load(e.key(), done) }
	e.shard.mu.Lock()
	waits := e.writing != nil
	if waits {
		e.loads = append(e.loads, load)
	}
	e.shard.mu.Unlock()
	if !waits {
		load()
	}
}

// adopt is for the service.
func (l *life) adopt(state *lua.LTable, from store.Record) {
	digest := digestOf(from.Data)
	l.state = state
	l.locked(func(e *entity) { e.version, e.digest, e.doubtful = from.Version, digest, nil })
}

// saveChanges is for the service, between two messages.
func (l *life) saveChanges(done func(error)) {
	var record string
	if l.state == nil {
		done(nil)
	} else if err := l.service.Runtime().Do(func(L *lua.LState) { record = encode(L, l.state) }); err != nil {
		done(err)
	} else {
		l.save(record, true, done)
	}
}

// save takes the lock, and calls done without it. An explicit save is written even if
// nothing has changed, since it must find out whether this node still has the entity.
func (l *life) save(record string, unlessStored bool, done func(error)) {
	e, digest := l.entity, digestOf(record)
	e.shard.mu.Lock()
	if disowned := l.disowned; disowned != "" {
		e.shard.mu.Unlock()
		done(errors.New("it " + disowned))
		return
	}
	if unlessStored && e.writing == nil && digest == e.digest {
		e.shard.mu.Unlock()
		done(nil)
		return
	}
	if unlessStored && e.writing != nil && e.next == nil && digest == e.writing.digest {
		e.writing.waiters = append(e.writing.waiters, done)
		e.shard.mu.Unlock()
		return
	}
	if e.next == nil {
		e.next = &write{by: l}
	}
	e.next.record, e.next.digest, e.next.waiters = record, digest, append(e.next.waiters, done)
	if e.writing != nil {
		e.shard.mu.Unlock()
		return
	}
	e.writeNextAndUnlock()
}

func (e *entity) writeNextAndUnlock() {
	w, version, doubtful := e.next, e.version, e.doubtful
	e.next, e.writing = nil, w
	e.shard.mu.Unlock()
	e.put(w, version, doubtful)
}

// put does without the lock. A conflict may be with a write of its own that landed after it had failed. If the
// store has those very bytes, this service's table descends from them, whoever wrote them, and may replace them.
func (e *entity) put(w *write, replaces int64, doubtful []digest) {
	journal, record := e.shard.kind.journal, store.Record{Key: e.key(), Version: replaces + 1, Data: w.record}
	journal.Save(store.Write{Record: record, Replaces: replaces}, func(err error) {
		if doubtful == nil || !errors.Is(err, store.ErrConflict) {
			e.written(w, replaces, err)
			return
		}
		journal.Load(e.key(), func(stored store.Record, unread error) {
			if unread == nil && stored.Version == replaces+1 && slices.Contains(doubtful, digestOf(stored.Data)) {
				e.put(w, stored.Version, nil)
			} else {
				e.written(w, replaces, cmp.Or(unread, err))
			}
		})
	})
}

// written takes the lock.
func (e *entity) written(w *write, replaces int64, err error) {
	k, outdated := e.shard.kind, errors.Is(err, store.ErrConflict)
	e.shard.mu.Lock()
	if e.digest = (digest{}); e.version != replaces {
		e.version, e.doubtful = replaces, nil
	}
	switch {
	case err == nil:
		k.saves.Add(1)
		e.version, e.digest, e.doubtful = replaces+1, w.digest, nil
	case !outdated:
		if k.failedSaves.Add(1); len(e.doubtful) < maxDoubtful {
			e.doubtful = append(e.doubtful, w.digest)
		}
	default:
		err = errOutdated
		k.conflicts.Add(1)
		w.by.disowned = "is out of date: " + err.Error()
		if e.life == w.by && e.phase == running {
			e.phase = leaving
		}
		if e.next != nil {
			w.waiters, e.next = append(w.waiters, e.next.waiters...), nil
		}
	}
	var loads []func()
	if e.next != nil {
		// The answers keep the order of the saves.
		e.shard.mu.Unlock()
		w.answer(err)
		e.shard.mu.Lock()
		e.writeNextAndUnlock()
		return
	}
	if loads, e.loads, e.writing = e.loads, nil, nil; e.phase == resting {
		e.proceed()
	}
	e.shard.mu.Unlock()
	w.answer(err)
	if outdated {
		k.complain("entity %v: %v", e.key(), err)
		w.by.service.Post(func(s *host.Service) { k.node.Kill(s.Handle()) }) // after it has had the errors
	}
	for _, load := range loads {
		load()
	}
}

func (w *write) answer(err error) {
	for _, done := range w.waiters {
		done(err)
	}
}
