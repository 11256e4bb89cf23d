// Package sweep gives a runtime what Go's collector cannot: weak tables, __gc, a memory figure, and the end
// of abandoned coroutines. All come from a walk of the values that Lua can reach. It frees nothing
// itself: it drops references, and Go's collector does the rest.
//
// A small service is walked in one go. A large one is walked in slices, between which it runs on, and
// package vm shows the walk what is written meanwhile. Stacks have no such barrier, so before anything is
// taken for dead, those that have run are read again within the same slice (cycle.go). meter.go says when.
package sweep

import (
	"math"
	"reflect"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// An addressSet has one bit for each 16 bytes of address space. Neighbours share
// a word, which makes it several times smaller and quicker than a map of pointers.
type addressSet map[uintptr]uint64

func locate(pointer any) (word uintptr, bit uint64) {
	granule := reflect.ValueOf(pointer).Pointer() >> 4
	return granule >> 6, 1 << (granule & 63)
}

func (s addressSet) has(pointer any) bool {
	word, bit := locate(pointer)
	return s[word]&bit != 0
}

// add reports whether pointer is new to the set.
func (s addressSet) add(pointer any) bool {
	word, bit := locate(pointer)
	bits := s[word]
	if bits&bit != 0 {
		return false
	}
	s[word] = bits | bit
	return true
}

// An objectList grows without ever copying much.
type objectList struct {
	chunks [][]lua.LValue
	length int
}

const chunkLength = 256

func (l *objectList) add(object lua.LValue) {
	if l.length%chunkLength == 0 {
		l.chunks = append(l.chunks, make([]lua.LValue, chunkLength))
	}
	l.chunks[l.length/chunkLength][l.length%chunkLength] = object
	l.length++
}

func (l *objectList) at(i int) lua.LValue { return l.chunks[i/chunkLength][i%chunkLength] }

// isObject reports whether v can become unreachable. Views and plain Go functions belong to the node, so they cannot.
func isObject(v lua.LValue) bool {
	switch v := v.(type) {
	case *lua.LTable:
		return !vm.IsView(v)
	case *lua.LFunction:
		return !v.IsG || len(v.Upvalues) > 0
	case *lua.LUserData, *vm.Thread:
		return true
	}
	return false
}

// A walk finds the objects that a runtime can reach. It changes nothing that Lua can see.
type walk struct {
	rt *vm.Runtime
	// A sliced walk marks tables in place. Other objects, and all of a walk in one go, are in marked.
	sliced bool
	marked addressSet
	// objects holds all that is marked, other than tasks. Those before scanned have had their contents marked too.
	objects objectList
	scanned int
	reading reading
	visit   func(lua.LValue) // mark, bound once

	ignoreModes bool // follow weak references as if they were strong
	// weak tables are read last, when most of what they hold is marked already.
	weak                 []reading
	sawWeak              bool
	weakKeys, weakValues []entry // whose weak part was unmarked when it was read
	// waiting holds the values of ephemerons by key, until the key is marked. It keeps a chain of them linear.
	waiting     map[lua.LValue][]lua.LValue
	referrers   []*lua.LUserData
	weakHolders []vm.WeakReferrer

	longStrings map[*byte]int
	bytes       int64
	steps       int // references followed, and more for each object
}

type entry struct {
	table      *lua.LTable
	key, value lua.LValue
}

// A reading is a table that is being read. It goes by key, so the table may be laid out anew meanwhile.
type reading struct {
	table                *lua.LTable
	weakKeys, weakValues bool
	items                int
	keys                 []lua.LValue
	done                 int
}

// stepsPerObject is what reaching an object costs, in references followed.
const stepsPerObject = 6

func newWalk(rt *vm.Runtime) *walk {
	w := &walk{rt: rt, marked: addressSet{}}
	w.visit = w.mark
	return w
}

// markRoots marks what is reachable whether or not Lua refers to it.
func (w *walk) markRoots() {
	w.rt.References(w.visit)
	for _, thread := range w.rt.Threads() {
		if thread.Owner != nil || thread.Status() == vm.Suspended {
			w.mark(thread)
		}
	}
}

func (w *walk) run() *walk {
	w.markRoots()
	w.drain(math.MaxInt)
	return w
}

func (w *walk) isDead(v lua.LValue) bool {
	if t, ok := v.(*lua.LTable); ok && w.sliced {
		return !vm.IsView(t) && !vm.IsMarked(t)
	}
	return isObject(v) && !w.marked.has(v)
}

// isDeadKey also takes a long string that nothing else holds, so that a removed key does not keep it.
func (w *walk) isDeadKey(key lua.LValue) bool {
	if text, ok := key.(lua.LString); ok {
		return len(text) >= longString && !w.sliced && w.longStrings[vm.StringID(string(text))] == 0
	}
	return w.isDead(key)
}

func (w *walk) mark(v lua.LValue) {
	w.steps++
	switch value := v.(type) {
	case nil, lua.LBool, *lua.LNilType:
	case vm.Int:
		if value != vm.Int(uint16(value)) {
			w.bytes += numberBytes
		}
	case lua.LNumber:
		w.bytes += numberBytes
	case lua.LString:
		w.countString(string(value))
	case *vm.Light:
		w.countObject(value)
	case *lua.LTable:
		if !vm.IsView(value) && (w.sliced && w.rt.Mark(value) || !w.sliced && w.marked.add(v)) {
			w.objects.add(v)
		}
	case *vm.Thread:
		w.markThread(value)
	default:
		if isObject(v) && w.marked.add(v) {
			w.objects.add(v)
		}
	}
}

// markThread reads a task at once if Lua has never seen it: by the next slice it may serve another service.
func (w *walk) markThread(thread *vm.Thread) {
	switch fresh, reusable := w.marked.add(thread), thread.Owner != nil && !thread.Escaped(); {
	case fresh && (!reusable || !w.sliced):
		w.objects.add(thread)
	case fresh:
		w.scan(thread)
	case w.sliced && !thread.Quiet:
		w.again(thread)
	}
}

// again marks what an object holds now, which is counted already.
func (w *walk) again(object lua.LValue) {
	defer func(bytes int64) { w.bytes = bytes }(w.bytes)
	w.markReferences(object)
}

// drain marks what the marked objects lead to. It returns false if the steps reach limit first.
func (w *walk) drain(limit int) bool {
	for w.steps < limit {
		switch last := len(w.weak) - 1; {
		case w.reading.table != nil:
			w.read(limit)
		case w.scanned < w.objects.length:
			w.scanned++
			w.scan(w.objects.at(w.scanned - 1))
		case last >= 0:
			w.reading, w.weak = w.weak[last], w.weak[:last]
		default:
			return true
		}
	}
	return false
}

func (w *walk) scan(object lua.LValue) {
	if w.steps += stepsPerObject; len(w.waiting) > 0 {
		for _, value := range w.waiting[object] {
			w.mark(value)
		}
	}
	if t, ok := object.(*lua.LTable); ok {
		w.open(t)
		return
	}
	w.countObject(object)
	w.markReferences(object)
	if userdata, ok := object.(*lua.LUserData); ok {
		if _, ok := userdata.Value.(vm.Referrer); ok {
			w.referrers = append(w.referrers, userdata)
		}
		if holder, ok := userdata.Value.(vm.WeakReferrer); ok {
			w.weakHolders = append(w.weakHolders, holder)
			if w.ignoreModes {
				holder.WeakReferences(w.visit)
			}
		}
	}
}

// markReferences is for a function, userdata or thread.
func (w *walk) markReferences(object lua.LValue) {
	switch object := object.(type) {
	case *lua.LFunction:
		for _, upvalue := range object.Upvalues {
			if upvalue != nil {
				w.mark(upvalue.Value())
			}
		}
		if anchor := vm.AnchorOf(object); anchor != nil {
			w.mark(anchor)
		}
	case *lua.LUserData:
		w.mark(object.Metatable)
		if referrer, ok := object.Value.(vm.Referrer); ok {
			referrer.References(w.visit)
		}
	case *vm.Thread:
		if w.sliced {
			object.Quiet = object.Status() != vm.Running
		}
		object.References(w.visit)
	}
}

func (w *walk) open(t *lua.LTable) {
	storage := vm.StorageOf(t)
	w.bytes += tableBytes(storage)
	r := reading{table: t, items: len(storage.Items), keys: storage.Keys}
	if mt := vm.TableMetatable(t); mt != nil {
		w.mark(mt)
		if mode, ok := vm.GetString(mt, "__mode").(lua.LString); ok && !w.ignoreModes {
			r.weakKeys, r.weakValues = strings.Contains(string(mode), "k"), strings.Contains(string(mode), "v")
		}
	}
	if r.weakKeys || r.weakValues {
		w.weak, w.sawWeak = append(w.weak, r), true
	} else {
		w.reading = r
	}
}

func (w *walk) read(limit int) {
	r := &w.reading
	if !r.weakValues {
		w.readItems(limit)
	}
	for ; r.done < r.items && w.steps < limit; r.done++ {
		if item := vm.GetInt(r.table, int64(r.done+1)); r.weakValues && w.isDead(item) {
			w.suspect(&w.weakValues, vm.Integer(int64(r.done+1)), item)
		} else {
			w.mark(item)
		}
	}
	for ; r.done < r.items+len(r.keys) && w.steps < limit; r.done++ {
		at := r.done - r.items
		w.readEntry(r.keys[at], vm.Stored(r.table, r.keys[at], at))
	}
	if r.done == r.items+len(r.keys) {
		r.table = nil
	}
}

// readItems takes those that are still in the array, several times quicker than by key.
func (w *walk) readItems(limit int) {
	r, items := &w.reading, vm.StorageOf(w.reading.table).Items
	if count := min(min(r.items, len(items))-r.done, limit-w.steps); count > 0 {
		for _, item := range items[r.done:][:count] {
			if i, ok := item.(vm.Int); ok && i == vm.Int(uint16(i)) || item == lua.LNil {
				w.steps++
			} else {
				w.mark(item)
			}
		}
		r.done += count
	}
}

func (w *walk) readEntry(key, value lua.LValue) {
	r := &w.reading
	if len(r.keys) > recordFields {
		w.steps += stepsPerObject // a search in a large map misses the processor's cache
	}
	// A record's names are constants of the shared code. A removed key keeps nothing alive.
	name, named := key.(lua.LString)
	keyIsDead := (r.weakKeys && !named || value == lua.LNil) && w.isDeadKey(key)
	if keyIsDead {
		w.suspect(&w.weakKeys, key, value)
	} else if !named || len(r.keys) > recordFields || len(name) >= longString {
		w.mark(key)
	}
	switch {
	case r.weakValues && w.isDead(value):
		w.suspect(&w.weakValues, key, value)
	case !keyIsDead:
		w.mark(value)
	case isObject(value):
		if w.waiting == nil {
			w.waiting = map[lua.LValue][]lua.LValue{}
		}
		w.waiting[key] = append(w.waiting[key], value)
	}
}

func (w *walk) suspect(list *[]entry, key, value lua.LValue) {
	*list = append(*list, entry{w.reading.table, key, value})
	w.steps += stepsPerObject
}

// Measure returns the bytes that rt's reachable values take.
func Measure(rt *vm.Runtime) int64 { return newWalk(rt).run().bytes }

// Walk visits each table, function, userdata and thread that rt can reach, even
// weakly, once and in no order. It leaves out views. The visits begin when all
// are found, so visit may change them.
func Walk(rt *vm.Runtime, visit func(lua.LValue)) {
	Of(rt).abandonCycle() // the changes have no barrier
	w := newWalk(rt)
	w.ignoreModes = true
	for i := range w.run().objects.length {
		visit(w.objects.at(i))
	}
}
