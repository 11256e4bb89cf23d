package compiler

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/syntax"
	"luanet/luabind/internal/lua/vm"
)

// A record holds all its values in registers at once, so it is kept this small and this low.
const maxRecordFields, maxRecordRegister = 48, 128

// pushTable builds a table in the next free register.
func (f *function) pushTable(e *syntax.Table) int {
	if shape := f.shapeOf(e); shape != nil {
		return f.pushRecord(e, shape)
	}
	table := f.reserve(1)
	items, names := f.tableSizes(e)
	f.line = e.Line
	f.emit(lua.OP_NEWTABLE, table, items, names)
	page := 1
	for i, field := range e.Fields {
		switch {
		case field.Key != nil:
			mark := f.free
			key := f.operand(field.Key)
			value := f.operand(field.Value)
			f.line = field.Value.Where().EndLine
			f.emit(f.indexOpcode(field.Key, lua.OP_SETTABLE), table, key, value)
			f.release(mark)
		case i == len(e.Fields)-1 && isMulti(field.Value):
			f.pushMulti(field.Value, allValues)
			f.storeItems(table, 0, page)
		case f.push(field.Value)-table == lua.FieldsPerFlush:
			f.storeItems(table, lua.FieldsPerFlush, page)
			page++
		}
	}
	if pending := f.free - table - 1; pending > 0 {
		f.storeItems(table, pending, page)
	}
	return table
}

// tableSizes returns the room to reserve for list items and for string keys. Neither is 0, or the
// first such entry would reserve 32.
func (f *function) tableSizes(e *syntax.Table) (items, names int) {
	for _, field := range e.Fields {
		if field.Key == nil {
			items++
		} else if _, ok := f.fold(field.Key).(string); ok {
			names++
		}
	}
	return min(max(items, 1), lua.MaxArrayIndex, maxOperand), min(max(names, 1), maxOperand)
}

// storeItems moves the registers above a table into it; a count of 0 means up to the stack's top.
func (f *function) storeItems(table, count, page int) {
	if page <= maxOperand {
		f.emit(lua.OP_SETLIST, table, count, page)
	} else {
		f.emit(lua.OP_SETLIST, table, count, 0)
		f.word(uint32(page))
	}
	f.release(table + 1)
}

// shapeOf returns the shape of a constructor that has only fields with different constant names.
func (f *function) shapeOf(e *syntax.Table) *vm.Light {
	if count := len(e.Fields); count == 0 || count > maxRecordFields || f.free+count > maxRecordRegister {
		return nil
	}
	names := make([]string, 0, maxRecordFields)
	for _, field := range e.Fields {
		name, ok := f.fold(field.Key).(string)
		if !ok || slices.Contains(names, name) || strings.Contains(name, "\x00") {
			return nil
		}
		names = append(names, f.unit.intern(name))
	}
	key := strings.Join(names, "\x00")
	if f.unit.shapes[key] == nil {
		f.unit.shapes[key] = &vm.Light{Value: vm.NewShape(names...)}
	}
	return f.unit.shapes[key]
}

// pushRecord builds a table in one call. It shares its list of keys with all of its shape.
func (f *function) pushRecord(e *syntax.Table, shape *vm.Light) int {
	f.line = e.Line
	base := f.pushConstant(vm.OpRecord)
	f.pushConstant(shape)
	for _, field := range e.Fields {
		f.push(field.Value)
	}
	f.emit(lua.OP_CALL, base, f.free-base, 2)
	f.release(base + 1)
	return base
}
