package stdlib

import (
	"math"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

var tableLibrary = &vm.Library{Name: "table", Leaves: tableLeaves, Functions: vm.Functions{
	"concat": tableConcat, "create": tableCreate, "insert": tableInsert, "move": tableMove, "pack": tablePack,
	"remove": tableRemove, "sort": tableSort, "unpack": tableUnpack,
	"getn": tableGetN, "maxn": tableMaxN,
}}

// A list is an argument that is read and written by position, with its metamethods.
type list struct {
	L      *lua.LState
	object lua.LValue
	table  *lua.LTable // the object, if it is a table
	// These are set for a table that lacks __len, __index or __newindex.
	rawLength, rawReads, rawWrites bool
}

func listOf(L *lua.LState, object lua.LValue) list {
	t, isTable := object.(*lua.LTable)
	if vm.SourceOf(object) != nil {
		return list{L, object, vm.Shown(L, t), true, true, false}
	}
	if !isTable || vm.TableMetatable(t) == nil {
		return list{L, object, t, isTable, isTable, isTable}
	}
	lacks := func(event string) bool { return vm.Metafield(L, t, event) == lua.LNil }
	return list{L, object, t, lacks("__len"), lacks("__index"), lacks("__newindex")}
}

// checkList accepts a table, or another value that has the given metamethods.
func checkList(L *lua.LState, n int, events ...string) list {
	object := vm.Arg(L, n)
	if _, ok := object.(*lua.LTable); !ok {
		for _, event := range events {
			if vm.Metafield(L, object, event) == lua.LNil {
				vm.TypeError(L, n, "table")
			}
		}
	}
	return listOf(L, object)
}

func checkWritableList(L *lua.LState) list { return checkList(L, 1, "__index", "__newindex", "__len") }

func (l *list) length() int64 {
	if l.rawLength {
		return int64(vm.RawLen(l.table))
	}
	length, ok := vm.ToInteger(vm.Len(l.L, l.object))
	if !ok {
		vm.Raise(l.L, "object length is not an integer")
	}
	return length
}

func (l *list) get(i int64) lua.LValue {
	if l.table != nil {
		if item := vm.GetInt(l.table, i); l.rawReads || item != lua.LNil {
			return item
		}
	}
	return vm.Index(l.L, l.object, vm.Integer(i))
}

func (l *list) set(i int64, value lua.LValue) {
	if l.rawWrites {
		vm.SetInt(l.table, i, value)
	} else {
		vm.SetIndex(l.L, l.object, vm.Integer(i), value)
	}
}

// span returns count items in place, or nil if they are not all in one writable slice.
func (l *list) span(first, count int64) []lua.LValue {
	if !l.rawReads || !l.rawWrites || vm.IsView(l.table) {
		return nil
	}
	items := vm.Span(l.table)
	if first < 1 || count > int64(len(items))-(first-1) {
		return nil
	}
	return items[first-1 : first-1+count]
}

// copyTo copies count items, in the order that is safe if the ranges overlap.
func (l *list) copyTo(target *list, from, to, count int64, backwards bool) {
	if count <= 0 {
		return
	}
	if source, room := l.span(from, count), target.span(to, count); source != nil && room != nil && !vm.IsMarked(target.table) {
		if copy(room, source) >= vm.StepsPerPoll {
			vm.Poll(l.L)
		}
		return
	}
	for step := range count {
		offset := step
		if backwards {
			offset = count - 1 - step
		}
		target.set(to+offset, l.get(from+offset))
		vm.PollAt(l.L, step)
	}
}

func tableInsert(L *lua.LState) int {
	vm.Charge(L, valueBytes)
	l := checkWritableList(L)
	end := l.length() + 1
	switch L.GetTop() {
	case 2:
		l.set(end, vm.Arg(L, 2))
	case 3:
		at := vm.CheckInteger(L, 2)
		if uint64(at-1) >= uint64(end) {
			vm.ArgError(L, 2, "position out of bounds")
		}
		if at < end {
			// Growing the list first lets the rest move as one block.
			l.set(end, l.get(end-1))
			l.copyTo(&l, at, at+1, end-1-at, true)
		}
		l.set(at, vm.Arg(L, 3))
	default:
		vm.Raise(L, "wrong number of arguments to 'insert'")
	}
	return 0
}

func tableRemove(L *lua.LState) int {
	l := checkWritableList(L)
	length := l.length()
	at := optInteger(L, 2, length)
	if at != length && uint64(at-1) > uint64(length) {
		vm.ArgError(L, 2, "position out of bounds")
	}
	L.Push(l.get(at))
	if at < length {
		l.copyTo(&l, at+1, at, length-at, false)
	}
	l.set(max(at, length), lua.LNil)
	return 1
}

func tableMove(L *lua.LState) int {
	first, last, to := vm.CheckInteger(L, 2), vm.CheckInteger(L, 3), vm.CheckInteger(L, 4)
	targetArg := 1
	if vm.Arg(L, 5) != lua.LNil {
		targetArg = 5
	}
	source, target := checkList(L, 1, "__index"), checkList(L, targetArg, "__newindex")
	if first <= last {
		count := last - first + 1
		if count <= 0 {
			vm.ArgError(L, 3, "too many elements to move")
		}
		if to > math.MaxInt64-(count-1) {
			vm.ArgError(L, 4, "destination wrap around")
		}
		source.copyTo(&target, first, to, count, first < to && to <= last && vm.Equal(L, source.object, target.object))
	}
	return push(L, target.object)
}

func tableConcat(L *lua.LState) int {
	l := checkList(L, 1, "__index", "__len")
	length := l.length()
	separator, first, last := optString(L, 2, ""), optInteger(L, 3, 1), optInteger(L, 4, length)
	if first > last {
		return push(L, emptyString)
	}
	size := 0
	for _, item := range l.span(first, max(last-first+1, 0)) {
		piece, _ := item.(lua.LString)
		size += len(piece) + len(separator)
	}
	text := vm.NewText(L, max(size-len(separator), 0))
	for i := first; ; i++ {
		switch item := l.get(i); piece := item.(type) {
		case lua.LString:
			text = vm.AppendText(L, text, string(piece))
		case lua.LNumber, vm.Int:
			text = vm.AppendNumber(text, item)
		default:
			vm.Raise(L, "invalid value (%s) at index %d in table for 'concat'", vm.TypeName(item), i)
		}
		if i == last {
			return pushBuilt(L, vm.Bytes(text))
		}
		text = vm.AppendText(L, text, separator)
		vm.PollAt(L, i-first)
	}
}

const valueBytes = 16

func tablePack(L *lua.LState) int {
	count := L.GetTop()
	packed := vm.NewList(slices.Clone(vm.Args(L)))
	vm.SetString(packed, "n", vm.Integer(int64(count)))
	vm.Charge(L, count*valueBytes)
	return push(L, packed)
}

func tableUnpack(L *lua.LState) int {
	l, first := listOf(L, vm.Arg(L, 1)), optInteger(L, 2, 1)
	var last int64
	if vm.Arg(L, 3) == lua.LNil {
		last = l.length()
	} else {
		last = vm.CheckInteger(L, 3)
	}
	if first > last {
		return 0
	}
	count := last - first + 1
	if uint64(last-first) >= vm.MaxRegisters || !vm.Reserve(L, int(count)) {
		vm.Raise(L, "too many results to unpack")
	}
	if items := l.span(first, count); items != nil && count < vm.StepsPerPoll {
		return vm.Return(L, items...)
	}
	for i := range count {
		L.Push(l.get(first + i))
		vm.PollAt(L, i)
	}
	return int(count)
}

// maxReserved bounds the room that table.create sets aside; the table still grows past it.
const maxReserved = 1 << 20

func tableCreate(L *lua.LState) int {
	sizes := [2]int64{vm.CheckInteger(L, 1), optInteger(L, 2, 0)}
	for i, size := range sizes {
		if size < 0 || size > math.MaxInt32 {
			vm.ArgError(L, i+1, "out of range")
		}
	}
	items, fields := int(min(sizes[0], maxReserved)), int(min(sizes[1], maxReserved))
	vm.Charge(L, (items+3*fields)*valueBytes)
	return push(L, vm.NewTable(items, fields))
}

func tableGetN(L *lua.LState) int { return push(L, vm.Len(L, vm.CheckTable(L, 1))) }

func tableMaxN(L *lua.LState) int {
	largest := vm.Integer(0)
	vm.ForEach(vm.Shown(L, vm.CheckTable(L, 1)), func(key, _ lua.LValue) {
		if vm.IsNumber(key) && vm.Less(L, largest, key) {
			largest = key
		}
	})
	return push(L, largest)
}
