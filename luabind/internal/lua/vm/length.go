package vm

import lua "github.com/yuin/gopher-lua"

// RawLen returns a border of t, without metamethods.
func RawLen(t *lua.LTable) int { return contents(t).length() }

// length looks near its last result first, so a list that grows or shrinks by one needs no search.
func (t *table) length() int {
	items, last := t.array, int(t.border)
	switch {
	case t.flags&drained != 0:
		t.flags, last = t.flags&^drained, len(items)
	case last == 0:
		last = len(items)
	}
	var border int
	switch {
	case last > 0 && isNil(items[last-1]):
		if border = last - 1; border > 0 && isNil(items[border-1]) {
			border = t.borderBetween(0, last)
		}
	case last < len(items) && isNil(items[last]):
		border = last
	case last < len(items) && isNil(items[len(items)-1]):
		if border = last + 1; !isNil(items[border]) {
			border = t.borderBetween(border, len(items))
		}
	default:
		border = len(items)
	}
	if t.border != uint32(border) { // a frozen table has it already
		t.border = uint32(border)
	}
	if border < len(items) || t.flags&hasIndexes == 0 {
		return border
	}
	// No run of keys is longer than dict. If doubling gets past that, it has met only stray keys.
	for absent := border + 1; border <= len(items)+len(t.dict); border, absent = absent, 2*absent {
		if isNil(t.hashedInt(int64(absent))) {
			return t.borderBetween(border, absent)
		}
	}
	for border = len(items); !isNil(t.hashedInt(int64(border + 1))); {
		border++
	}
	return border
}

// borderBetween takes a key that is set, or 0, and a later one that is not.
func (t *table) borderBetween(present, absent int) int {
	for absent-present > 1 {
		if middle := (present + absent) / 2; isNil(t.getInt(int64(middle))) {
			absent = middle
		} else {
			present = middle
		}
	}
	return present
}
