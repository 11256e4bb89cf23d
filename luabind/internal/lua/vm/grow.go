package vm

import (
	"math/bits"
	"slices"

	lua "github.com/yuin/gopher-lua"
)

// When the maps have no room for a new key, the table is laid out anew: removed keys go, and the array
// gets the largest power of two that integer keys would more than half fill. Lua grows at the same
// moments to the same sizes, which is what makes # of a table with holes come out as it does there.

const (
	// maxArrayBits keeps an index within table.border.
	maxArrayBits = 31
	// firstCapacity spares a list or a key order the allocations of its first doublings.
	firstCapacity = 4
	// leastChurn is the room of a table whose keys come and go.
	leastChurn = 8
)

func roomFor(keys int) uint8 {
	if keys == 0 {
		return 0
	}
	return uint8(bits.Len(uint(keys-1))) + 1
}

func (t *table) isFull() bool { return len(t.keys) >= 1<<t.room>>1 }

// insert adds a key that is not listed, and no integer.
func (t *table) insert(key, value lua.LValue) {
	if t.isFull() {
		t.grow(0)
	}
	t.list(key, value)
}

// insertInt adds a key that is neither listed nor within the array.
func (t *table) insertInt(i int64, key, value lua.LValue) {
	if i == int64(len(t.array))+1 && t.flags&hasIndexes == 0 && !slices.ContainsFunc(t.array, isNil) {
		t.resize(1 << bits.Len(uint(len(t.array))))
	} else if t.isFull() {
		t.grow(i)
	}
	if uint64(i-1) < uint64(len(t.array)) {
		t.array[i-1] = value
	} else {
		t.list(key, value)
	}
}

// gather moves a list that goes on in dict to the array, so that a traversal gives it first and in order.
func (t *table) gather() {
	for t.flags&(hasIndexes|frozen) == hasIndexes && !isNil(t.hashedInt(int64(len(t.array))+1)) && !slices.ContainsFunc(t.array, isNil) {
		writable(t.lua()).grow(0)
	}
}

// list puts a new key into its map and at the end of the order.
func (t *table) list(key, value lua.LValue) {
	if name, ok := key.(lua.LString); ok {
		if t.strdict == nil {
			t.strdict = map[string]lua.LValue{}
		} else if t.flags&shortRow != 0 {
			t.widenRow()
		}
		t.strdict[string(name)] = value
		t.noteLayout()
	} else {
		if t.dict == nil {
			t.dict = map[lua.LValue]lua.LValue{}
		}
		t.dict[key] = value
		if i, ok := key.(Int); ok && i > 0 {
			t.flags |= hasIndexes
		} else if ok && i == 0 {
			t.flags |= hasZero
		}
	}
	t.order(key)
}

func (t *table) order(key lua.LValue) {
	if count := len(t.keys); count == cap(t.keys) {
		t.keys, t.k2i = append(make([]lua.LValue, 0, count+max(firstCapacity, count)), t.keys...), nil
	}
	if t.k2i != nil {
		t.k2i[key] = cap(t.keys) - len(t.keys)
	}
	t.keys = append(t.keys, key)
}

// A census counts integer keys by the bits of the smallest array that would hold each.
type census [maxArrayBits + 1]int

func (c *census) add(i int64) {
	if uint64(i-1) < 1<<maxArrayBits {
		c[bits.Len64(uint64(i-1))]++
	}
}

func (c *census) bestSize() (size int) {
	total := 0
	for power, count := range c {
		if total += count; count > 0 && total > 1<<power>>1 {
			size = 1 << power
		}
	}
	return size
}

// grow makes room for one more key, which is index if that is positive.
func (t *table) grow(index int64) {
	least, needed := 0, 1
	if t.flags&hasRemoved != 0 {
		t.dropKeys(func(_, value lua.LValue) bool { return isNil(value) })
		t.flags &^= hasRemoved
		least = max(leastChurn, len(t.keys)+len(t.keys)/4)
	}
	if index > 0 || t.flags&hasIndexes != 0 {
		size, counted := t.arraySize(index)
		if counted && least > 0 && size <= len(t.array) {
			least = max(least, size/8) // the inserts that pay for counting it again
		}
		if t.resize(size); index > 0 && index <= int64(size) {
			needed = 0
		}
	}
	t.room = roomFor(max(least, len(t.keys)+needed))
}

// arraySize counts the array's items only if they could make it grow.
func (t *table) arraySize(index int64) (size int, counted bool) {
	var keys census
	keys.add(index)
	for _, key := range t.keys {
		if i, ok := key.(Int); ok {
			keys.add(int64(i))
		}
	}
	hoped := keys
	if hoped[0] += len(t.array); hoped.bestSize() <= len(t.array) {
		return len(t.array), false
	}
	for i, item := range t.array {
		if !isNil(item) {
			keys.add(int64(i + 1))
		}
	}
	return keys.bestSize(), true
}

// resize moves keys between the array and dict as the new size demands.
func (t *table) resize(size int) {
	old := t.array
	if size == len(old) {
		return
	}
	t.flags, t.border = t.flags&^drained, 0
	if size > len(old) && size <= cap(old) {
		t.array = old[:size]
	} else {
		t.array = make([]lua.LValue, size, max(size, firstCapacity))
		copy(t.array, old)
		if len(old) <= firstCapacity {
			defer clear(old) // it may share the table's allocation
		}
	}
	if size < len(old) {
		for i, item := range old[size:] {
			if !isNil(item) {
				t.list(Integer(int64(size+i+1)), item)
			}
		}
		return
	}
	if fillNil(t.array[len(old):]); t.flags&hasIndexes != 0 {
		t.dropKeys(func(key, value lua.LValue) bool {
			i, ok := key.(Int)
			if ok = ok && uint64(i-1) < uint64(size); ok {
				t.array[i-1] = value
			}
			return ok
		})
	}
}

// dropKeys takes keys out of the maps, which are made anew since Go's never shrink.
func (t *table) dropKeys(drop func(key, value lua.LValue) bool) {
	kept, keptValues, named := make([]lua.LValue, 0, len(t.keys)), make([]lua.LValue, 0, len(t.keys)), 0
	for _, key := range t.keys {
		if value := t.hashed(key); !drop(key, value) {
			kept, keptValues = append(kept, key), append(keptValues, value)
			if _, ok := key.(lua.LString); ok {
				named++
			}
		}
	}
	if len(kept) == len(t.keys) {
		return
	}
	if t.flags&inRow != 0 {
		clear(t.slots())
	}
	t.strdict, t.dict, t.keys, t.k2i = nil, nil, nil, nil
	t.flags &^= inRow | shortRow | hasIndexes | hasZero
	if named > rowSlots {
		t.strdict = make(map[string]lua.LValue, named)
	}
	if others := len(kept) - named; others > 0 {
		t.dict = make(map[lua.LValue]lua.LValue, others)
	}
	if len(kept) > 0 {
		t.keys = make([]lua.LValue, 0, len(kept)+len(kept)/4+1)
	}
	for i, key := range kept {
		t.list(key, keptValues[i])
	}
}
