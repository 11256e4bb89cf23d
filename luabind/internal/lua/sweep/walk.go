// Package sweep gives a runtime what Go's collector cannot: weak tables, __gc, a
// memory figure, and the end of removed keys and abandoned coroutines. All come
// from one walk of the values that Lua can reach. The sweep frees nothing itself:
// it drops references, and Go's collector does the rest.
package sweep

import (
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

// A walk finds the objects that a runtime can reach. It changes nothing.
type walk struct {
	rt     *vm.Runtime
	marked addressSet
	// objects holds all that is marked. Those before scanned have had their contents marked too.
	objects []lua.LValue
	scanned int
	visit   func(lua.LValue) // mark, bound once

	ignoreModes          bool // follow weak references as if they were strong
	weakKeys, weakValues []*lua.LTable
	weakHolders          []vm.WeakReferrer
	// ephemerons are the tables with weak keys and strong values that are yet to be read.
	ephemerons []*lua.LTable
	// waiting holds their values by key, until the key is marked. It keeps a chain of them linear.
	waiting map[lua.LValue][]lua.LValue

	untidy      []*lua.LTable // those that may list a dead key
	longStrings map[*byte]int
	bytes       int64
	values      int // references followed
}

func newWalk(rt *vm.Runtime) *walk {
	const smallService = 256
	w := &walk{rt: rt, marked: make(addressSet, smallService/2), objects: make([]lua.LValue, 0, smallService)}
	w.visit = w.mark
	return w
}

// roots visits what is reachable whether or not Lua refers to it.
func roots(rt *vm.Runtime, visit func(lua.LValue)) {
	rt.References(visit)
	for _, thread := range rt.Threads() {
		if thread.Owner != nil || thread.Status() == vm.Suspended {
			visit(thread)
		}
	}
}

func (w *walk) run() *walk {
	roots(w.rt, w.visit)
	w.drain()
	return w
}

func (w *walk) isDead(v lua.LValue) bool { return isObject(v) && !w.marked.has(v) }

func (w *walk) mark(v lua.LValue) {
	w.values++
	switch value := v.(type) {
	case lua.LNumber, vm.Int:
		w.bytes += numberBytes
	case lua.LString:
		w.countString(string(value))
	default:
		if isObject(v) && w.marked.add(v) {
			w.objects = append(w.objects, v)
		}
	}
}

// drain marks everything that the marked objects lead to.
func (w *walk) drain() {
	for {
		for ; w.scanned < len(w.objects); w.scanned++ {
			w.scan(w.objects[w.scanned])
		}
		// Ephemerons come last, when most of their keys are marked and need not wait.
		if len(w.ephemerons) == 0 {
			return
		}
		for _, t := range w.ephemerons {
			w.scanEphemeron(t)
		}
		w.ephemerons = w.ephemerons[:0]
	}
}

func (w *walk) scan(object lua.LValue) {
	if len(w.waiting) > 0 {
		for _, value := range w.waiting[object] {
			w.mark(value)
		}
	}
	if t, ok := object.(*lua.LTable); ok {
		w.scanTable(t)
		return
	}
	w.countObject(object)
	references(object, w.visit)
	if userdata, ok := object.(*lua.LUserData); ok {
		if holder, ok := userdata.Value.(vm.WeakReferrer); ok {
			w.weakHolders = append(w.weakHolders, holder)
			if w.ignoreModes {
				holder.WeakReferences(w.visit)
			}
		}
	}
}

// references visits what a function, userdata or thread holds. Some values may be Go's nil.
func references(object lua.LValue, visit func(lua.LValue)) {
	switch object := object.(type) {
	case *lua.LFunction:
		for _, upvalue := range object.Upvalues {
			if upvalue != nil {
				visit(upvalue.Value())
			}
		}
		if anchor := vm.AnchorOf(object); anchor != nil {
			visit(anchor)
		}
	case *lua.LUserData:
		visit(object.Metatable)
		if object.Env != nil {
			visit(object.Env)
		}
		if referrer, ok := object.Value.(vm.Referrer); ok {
			referrer.References(visit)
		}
	case *vm.Thread:
		object.References(visit)
	}
}

func (w *walk) scanTable(t *lua.LTable) {
	var weakKeys, weakValues bool
	if mt := vm.TableMetatable(t); mt != nil {
		w.mark(mt)
		if mode, ok := vm.GetString(mt, "__mode").(lua.LString); ok && !w.ignoreModes {
			weakKeys, weakValues = strings.Contains(string(mode), "k"), strings.Contains(string(mode), "v")
		}
	}
	storage := vm.StorageOf(t)
	for _, item := range storage.Items {
		w.markUnless(weakValues, item)
	}
	if len(storage.Named) > 0 {
		for name, value := range storage.Named {
			// A record's names are constants of the shared code.
			if len(storage.Named) > recordFields || len(name) >= longString {
				w.countString(name)
			}
			w.markUnless(weakValues, value)
		}
	}
	hasRemovedObject := false
	if weakKeys && !weakValues {
		w.ephemerons = append(w.ephemerons, t)
	} else if len(storage.Hashed) > 0 {
		for key, value := range storage.Hashed {
			removed := value == lua.LNil
			hasRemovedObject = hasRemovedObject || removed && isObject(key)
			w.markUnless(weakKeys || removed, key)
			w.markUnless(weakValues, value)
		}
	}
	if weakKeys {
		w.weakKeys = append(w.weakKeys, t)
	}
	if weakValues {
		w.weakValues = append(w.weakValues, t)
	}
	if w.bytes += tableBytes(storage); hasRemovedObject || weakValues && len(storage.Hashed) > 0 {
		w.untidy = append(w.untidy, t)
	}
}

func (w *walk) markUnless(weak bool, v lua.LValue) {
	if weak && isObject(v) {
		w.values++
	} else {
		w.mark(v)
	}
}

func (w *walk) scanEphemeron(t *lua.LTable) {
	for key, value := range vm.StorageOf(t).Hashed {
		if !w.isDead(key) {
			w.mark(key)
			w.mark(value)
		} else if isObject(value) {
			if w.waiting == nil {
				w.waiting = map[lua.LValue][]lua.LValue{}
			}
			w.waiting[key] = append(w.waiting[key], value)
		}
	}
}

// Measure returns the bytes that rt's reachable values take. It changes nothing.
func Measure(rt *vm.Runtime) int64 { return newWalk(rt).run().bytes }

// Walk visits each table, function, userdata and thread that rt can reach, even
// weakly, once and in no order. It leaves out views. The visits begin when all
// are found, so visit may change them.
func Walk(rt *vm.Runtime, visit func(lua.LValue)) {
	w := newWalk(rt)
	w.ignoreModes = true
	for _, object := range w.run().objects {
		visit(object)
	}
}
