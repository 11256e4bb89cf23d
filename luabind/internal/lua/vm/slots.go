package vm

import (
	"maps"
	"runtime"
	"strings"
	"unsafe"

	lua "github.com/yuin/gopher-lua"
)

// Go keeps a map of up to eight keys in one row of slots, filled from the front. Looking along that
// row is several times quicker than hashing the name, and most tables are such records. It relies on
// Go's layout, so it is done only on a release where a trial agrees; elsewhere maps are used plainly.

const rowSlots = 8

type slot struct {
	name  string
	value lua.LValue
}

type row struct {
	_     uint64
	slots [rowSlots]slot
}

type mapHeader struct {
	used   uint64
	_      uintptr
	row    *row
	tables int // zero while the map is one row
	_      uint32
	_      uint64
}

func headerOf(fields map[string]lua.LValue) *mapHeader {
	return *(**mapHeader)(unsafe.Pointer(&fields))
}

var rowsAreReadable = strings.HasPrefix(runtime.Version(), "go1.26") && unsafe.Sizeof(0) == 8 && tryRows()

func tryRows() bool {
	fields := map[string]lua.LValue{}
	for i := range rowSlots {
		name := strings.Repeat("x", i)
		fields[name] = Int(i)
		if header := headerOf(maps.Clone(fields)); header.tables != 0 || header.used != uint64(i+1) || header.row.slots[i] != (slot{name, Int(i)}) {
			return false
		}
	}
	fields["ninth"] = lua.LNil
	return headerOf(fields).tables != 0
}

// noteLayout must follow each change to strdict other than of a value. A row must never have had a key deleted.
func (t *table) noteLayout() {
	if t.flags &^= inRow; rowsAreReadable && len(t.strdict) > 0 && headerOf(t.strdict).tables == 0 {
		t.flags |= inRow
	}
}

// slots is for a table with the flag inRow.
func (t *table) slots() []slot {
	header := headerOf(t.strdict)
	return unsafe.Slice(&header.row.slots[0], header.used)
}

// findSlot is for a table with the flag inRow. It returns nil if the name is not there.
func (t *table) findSlot(name string) *lua.LValue {
	header := headerOf(t.strdict)
	for i := range header.used {
		s := &header.row.slots[i%rowSlots]
		if len(s.name) == len(name) && (StringID(s.name) == StringID(name) || name == "" || s.name[0] == name[0] && s.name == name) {
			return &s.value
		}
	}
	return nil
}

// A record is a table, its map and the map's row in one allocation.
type record struct {
	table
	header mapHeader
	row    row
}

// cloneRow returns a table with the fields of t, which has the flag inRow, and nothing else.
func (t *table) cloneRow() *table {
	source := headerOf(t.strdict)
	r := &record{header: *source, row: *source.row}
	r.header.row = &r.row
	*(**mapHeader)(unsafe.Pointer(&r.strdict)) = &r.header
	r.Metatable, r.keys, r.room, r.flags = lua.LNil, t.keys[:len(t.keys):len(t.keys)], t.room, inRow
	return &r.table
}

// quickField returns t[name] if that is set and the key is the interned name itself, and else Go's nil.
func (t *table) quickField(name lua.LValue) lua.LValue {
	if t.flags&inRow != 0 {
		text, slots := *(*string)(wordsOf(name).data), &headerOf(t.strdict).row.slots
		for i := range slots {
			if s := &slots[i]; StringID(s.name) == StringID(text) && len(s.name) == len(text) && !isNil(s.value) {
				return s.value
			}
		}
	}
	return nil
}
