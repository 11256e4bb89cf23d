package sharedata

import (
	"sync"
	"sync/atomic"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/vm"
	"luanet/luabind/internal/module/internal/edition"
)

// MaxDepth is also what ends a cycle, since each path gets a table of its own.
const MaxDepth = 200

// A document is one name of sharedata or datasheet. Its views follow its editions.
type document struct {
	root    *branch
	latest  atomic.Pointer[liveEdition]
	readers sync.Map // *reader to nothing
}

// A branch is the source of the live view at one place of a document.
type branch struct {
	edition.Place
	document *document
	view     *lua.LTable
	index    int // into liveEdition.tables
	// last is what it had when a reload left it out. It then shows that, not what has taken its place.
	last atomic.Pointer[lua.LTable]
}

// A liveEdition has the data of each branch. A branch keeps its index for as long as
// editions have its place. Then another may take that over.
type liveEdition struct{ tables []branchData }

type branchData struct {
	owner *branch
	data  *lua.LTable
}

func newBranch(d *document, at edition.Place, index int) *branch {
	b := &branch{Place: at, document: d, index: index}
	b.view = vm.NewLiveView(b)
	return b
}

func branchOf(v lua.LValue) *branch {
	b, _ := vm.SourceOf(v).(*branch)
	return b
}

// dataOf returns nil if e has no table in b's place.
func (e *liveEdition) dataOf(b *branch) *lua.LTable {
	if b.index < len(e.tables) && e.tables[b.index].owner == b {
		return e.tables[b.index].data
	}
	if last := b.last.Load(); last != nil {
		return last
	}
	// The place was removed, and may have come back as another branch.
	data := e.tables[0].data
	for _, key := range b.Keys() {
		child := branchOf(vm.Get(data, key))
		if child == nil {
			return nil
		}
		data = e.tables[child.index].data
	}
	return data
}

// Data is part of vm.Source.
func (b *branch) Data(L *lua.LState) *lua.LTable {
	seen := b.document.latest.Load()
	if L != nil {
		seen = readerOf(L).editionOf(L, b.document)
	}
	data := seen.dataOf(b)
	if data == nil {
		problem := "The key [" + b.String() + "] doesn't exist after update"
		if L == nil {
			vm.Throw(lua.LString(problem))
		}
		vm.Raise(L, "%s", problem)
	}
	return data
}

// RefuseWrite is part of vm.Source.
func (b *branch) RefuseWrite(L *lua.LState) {
	vm.Raise(L, "Error newindex, the key [%s] is shared and read-only", b.String())
}

// A reader is the editions that one service sees. They change only between its
// messages, so code that does not yield never sees half of an update.
type reader struct {
	service  *host.Service
	editions map[*document]*liveEdition
	// recent and its edition spare the map lookup for a run of reads in one document.
	recent        *document
	recentEdition *liveEdition
}

func readerOf(L *lua.LState) *reader { return vm.Local[reader](vm.RuntimeOf(L)) }

func (r *reader) editionOf(L *lua.LState, d *document) *liveEdition {
	if r.recent == d {
		return r.recentEdition
	}
	if r.editions == nil {
		r.service, r.editions = host.Of(L), map[*document]*liveEdition{}
	}
	if r.editions[d] == nil {
		d.readers.Store(r, nil) // first, or an update in between would go unnoticed
		r.editions[d] = d.latest.Load()
	}
	r.recent, r.recentEdition = d, r.editions[d]
	return r.recentEdition
}

func (r *reader) catchUp(d *document) { r.editions[d], r.recent = d.latest.Load(), nil }

// Close runs when the service ends.
func (r *reader) Close() error {
	for d := range r.editions {
		d.readers.Delete(r)
	}
	return nil
}

// announce puts the update in each reader's mailbox, ahead of whatever the writer sends next.
func (d *document) announce(writer *reader) {
	for key := range d.readers.Range {
		if r := key.(*reader); r == writer {
			r.catchUp(d)
		} else {
			r.service.Post(func(*host.Service) { r.catchUp(d) })
		}
	}
}

type liveFreezer struct {
	edition.Freezer
	previous, next *liveEdition
	vacant         int // no index below it is free
	checkKey       func(L *lua.LState, source *lua.LTable, key lua.LValue, at *edition.Place)
	// rows, under a reload, makes a branch follow its row through a list.
	rows *edition.Matcher
}

// freeIndex returns an index that the previous edition does not use.
func (f *liveFreezer) freeIndex() int {
	for f.vacant < len(f.previous.tables) && f.previous.tables[f.vacant].owner != nil {
		f.vacant++
	}
	f.vacant++
	return f.vacant - 1
}

// fill gives b its data in the next edition. before is what it had in the previous one, or nil.
func (f *liveFreezer) fill(b *branch, source, before *lua.LTable, depth int) {
	if depth > MaxDepth {
		vm.Raise(f.L, "%s is inside more than %d tables, or inside itself", b.String(), MaxDepth)
	}
	oldKey := func(key lua.LValue) lua.LValue { return key }
	if f.rows != nil && before != nil {
		oldKey = f.rows.Origins(before, source)
	}
	data := f.Copy(source)
	f.Freeze(data, func(key, value lua.LValue) (_, _ lua.LValue) {
		f.checkKey(f.L, source, key, &b.Place)
		if t, ok := value.(*lua.LTable); ok {
			return key, f.child(b, key, oldKey(key), t, before, depth+1)
		}
		if !edition.IsPlain(value) {
			vm.Raise(f.L, "Unsupport value type %s at %s", vm.TypeName(value), (&edition.Place{Parent: &b.Place, Key: key}).String())
		}
		return key, value
	})
	for len(f.next.tables) <= b.index {
		f.next.tables = append(f.next.tables, branchData{})
	}
	f.next.tables[b.index] = branchData{b, data}
}

func (f *liveFreezer) child(parent *branch, key, oldKey lua.LValue, source, parentBefore *lua.LTable, depth int) *lua.LTable {
	var b *branch
	var before *lua.LTable
	if parentBefore != nil && oldKey != lua.LNil {
		b = branchOf(vm.Get(parentBefore, oldKey))
	}
	if b == nil {
		b = newBranch(parent.document, edition.Place{Parent: &parent.Place, Key: key}, f.freeIndex())
	} else {
		before = f.previous.tables[b.index].data
	}
	f.Later(func() { f.fill(b, source, before, depth) })
	return b.view
}

func (d *document) freeze(L *lua.LState, source *lua.LTable, kind *Kind, rows *edition.Matcher) (previous, next *liveEdition) {
	f := liveFreezer{Freezer: edition.Freezer{L: L}, previous: d.latest.Load(), next: &liveEdition{}, checkKey: kind.CheckKey, rows: rows}
	f.fill(d.root, source, f.previous.tables[0].data, 1)
	f.Finish()
	return f.previous, f.next
}

// write publishes source as the next edition, or raises and changes nothing.
func (d *document) write(L *lua.LState, source *lua.LTable, kind *Kind) {
	_, next := d.freeze(L, source, kind, nil)
	d.latest.Store(next)
	d.announce(readerOf(L))
}

func newDocument(name string) *document {
	d := &document{}
	d.root = newBranch(d, edition.Place{Key: lua.LString(name)}, 0)
	d.latest.Store(&liveEdition{[]branchData{{owner: d.root}}})
	return d
}

// thaw returns a private copy of a value of e.
func (e *liveEdition) thaw(L *lua.LState, v lua.LValue) lua.LValue {
	b := branchOf(v)
	if b == nil {
		return v
	}
	const tableBytes = 400
	vm.Charge(L, tableBytes)
	return vm.Copy(e.tables[b.index].data, thawer{L, e})
}

type thawer struct {
	L       *lua.LState
	edition *liveEdition
}

func (t thawer) Convert(v lua.LValue) lua.LValue { return t.edition.thaw(t.L, v) }
