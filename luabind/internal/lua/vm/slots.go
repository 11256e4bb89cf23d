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
	control uint64
	first   slot // and up to seven more
}

type mapHeader struct {
	used   uint64
	seed   uintptr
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
		if header := headerOf(maps.Clone(fields)); header.tables != 0 || header.used != uint64(i+1) || *header.row.slot(uint64(i)) != (slot{name, Int(i)}) {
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
	return unsafe.Slice(&header.row.first, header.used)
}

func (r *row) slot(i uint64) *slot {
	return (*slot)(unsafe.Add(unsafe.Pointer(&r.first), uintptr(i)*unsafe.Sizeof(r.first)))
}

// findSlot is for a table with the flag inRow. It returns nil if the name is not there.
func (t *table) findSlot(name string) *lua.LValue {
	header := headerOf(t.strdict)
search:
	for i := range header.used {
		s := header.row.slot(i)
		if len(s.name) != len(name) {
			continue
		}
		if StringID(s.name) != StringID(name) {
			for at := range len(name) { // names are short, and a call would cost all that pass through here
				if s.name[at] != name[at] {
					continue search
				}
			}
		}
		return &s.value
	}
	return nil
}

// quickSlot finds a field only if its key is the interned name itself.
func (t *table) quickSlot(name *string) *lua.LValue {
	if t.flags&inRow != 0 {
		header := *(**mapHeader)(unsafe.Pointer(&t.strdict))
		for i := range header.used {
			if s := header.row.slot(i); *(*[2]uintptr)(unsafe.Pointer(s)) == *(*[2]uintptr)(unsafe.Pointer(name)) {
				return &s.value
			}
		}
	}
	return nil
}

// A record is a table, its map and as much of the map's row as is in use, in one allocation.
// Go touches only the slots that are marked as used, until a key is added: see widenRow.
type record[More any] struct {
	table
	header mapHeader
	row    row
	more   More
}

func newRecord[More any]() *record[struct{}] {
	return (*record[struct{}])(unsafe.Pointer(new(record[More])))
}

// cloneRow returns a table with the names of t, which has the flag inRow. The caller sets each value.
func (t *table) cloneRow() (*table, []slot) {
	source := headerOf(t.strdict)
	var r *record[struct{}]
	switch source.used {
	case 1:
		r = newRecord[[0]slot]()
	case 2:
		r = newRecord[[1]slot]()
	case 3:
		r = newRecord[[2]slot]()
	case 4:
		r = newRecord[[3]slot]()
	case 5:
		r = newRecord[[4]slot]()
	case 6:
		r = newRecord[[5]slot]()
	case 7:
		r = newRecord[[6]slot]()
	default:
		r = newRecord[[7]slot]()
	}
	r.header.used, r.header.seed, r.header.row, r.row.control = source.used, source.seed, &r.row, source.row.control
	*(**mapHeader)(unsafe.Pointer(&r.strdict)) = &r.header
	r.Metatable, r.keys, r.room, r.flags = lua.LNil, t.keys[:len(t.keys):len(t.keys)], t.room, inRow|shortRow
	slots := r.slots()
	for i := range slots {
		slots[i].name = source.row.slot(uint64(i)).name
	}
	return &r.table, slots
}

// widenRow gives a record a whole row of its own, which Go may then add to, clone or outgrow.
func (t *table) widenRow() {
	header, short := headerOf(t.strdict), t.slots()
	whole := &struct {
		row
		_ [rowSlots - 1]slot
	}{row: row{control: header.row.control}}
	header.row, t.flags = &whole.row, t.flags&^shortRow
	copy(t.slots(), short)
	clear(short)
}
