package sweep

import (
	"hash/maphash"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// A table may keep this many removed keys, and a list this many places, whatever else it holds.
const spareKeys, spareItems = 8, 128

// removedKeys may be one too many, since the key order of a record starts with a marker.
func removedKeys(f vm.Footprint) int { return f.Keys - f.Named - f.Hashed }

func isWasteful(f vm.Footprint, holes int) bool {
	return removedKeys(f) > spareKeys+(f.Named+f.Hashed)/2 || f.Items > spareItems && holes > f.Items*7/8
}

func (w *walk) needsCompacting(t *lua.LTable) bool {
	storage, holes := vm.StorageOf(t), 0
	for _, item := range storage.Items {
		if item == lua.LNil {
			holes++
		}
	}
	// One removed key is enough if it is an object, which may hold any amount.
	return isWasteful(vm.FootprintOf(t), holes) || slices.ContainsFunc(storage.Keys, w.isDead)
}

// compact frees removed keys, other than those that Lua could still pass to next.
// It returns how many keys the compacted tables are left with, and whether any went.
func (w *walk) compact() (keysLeft int, freed bool) {
	var held *valueFilter
	keep := func(removed lua.LValue) bool {
		if isObject(removed) {
			return w.marked.has(removed)
		}
		if held == nil {
			held = w.heldValues()
		}
		return held.mayHave(removed)
	}
	for _, t := range w.untidy {
		if w.needsCompacting(t) {
			before := vm.FootprintOf(t)
			vm.Compact(t, keep)
			after := vm.FootprintOf(t)
			w.bytes += tableBytes(after) - tableBytes(before)
			keysLeft += after.Keys
			freed = freed || after.Keys+after.Items < before.Keys+before.Items
		}
	}
	return keysLeft, freed
}

// heldValues reads the marked objects again for the values that are not objects.
func (w *walk) heldValues() *valueFilter {
	filter := &valueFilter{seed: maphash.MakeSeed(), words: make([]uint64, w.values/2+1)}
	add := filter.add
	roots(w.rt, add)
	for _, object := range w.objects {
		t, ok := object.(*lua.LTable)
		if !ok {
			references(object, add)
			continue
		}
		storage := vm.StorageOf(t)
		for _, item := range storage.Items {
			filter.add(item)
		}
		for name, value := range storage.Named {
			filter.set(filter.hashString(name))
			filter.add(value)
		}
		for key, value := range storage.Hashed {
			filter.add(key)
			filter.add(value)
		}
	}
	return filter
}

// A valueFilter is a Bloom filter. A false positive keeps a key only until the
// next sweep, which has another seed.
type valueFilter struct {
	seed  maphash.Seed
	words []uint64
}

func (f *valueFilter) hashString(s string) uint64 {
	const sampled = 256
	if len(s) <= 2*sampled {
		return maphash.String(f.seed, s)
	}
	return maphash.Comparable(f.seed, struct {
		head, tail string
		length     int
	}{s[:sampled], s[len(s)-sampled:], len(s)})
}

func (f *valueFilter) hash(v lua.LValue) uint64 {
	switch v := v.(type) {
	case lua.LString:
		return f.hashString(string(v))
	case lua.LNumber:
		return maphash.Comparable(f.seed, float64(v))
	}
	return maphash.Comparable(f.seed, v)
}

func (f *valueFilter) place(hash uint64) (word *uint64, bits uint64) {
	return &f.words[(hash>>32)*uint64(len(f.words))>>32], 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63)
}

func (f *valueFilter) set(hash uint64) {
	word, bits := f.place(hash)
	*word |= bits
}

func (f *valueFilter) add(v lua.LValue) {
	if v != nil && v != lua.LNil && !isObject(v) {
		f.set(f.hash(v))
	}
}

func (f *valueFilter) mayHave(v lua.LValue) bool {
	word, bits := f.place(f.hash(v))
	return *word&bits == bits
}
