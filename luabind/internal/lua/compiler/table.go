package compiler

import (
	"math"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/syntax"
	"luanet/luabind/internal/lua/vm"
)

const (
	// A record or a list holds all its values in registers at once, so it is kept this small and this low.
	maxAtOnce, maxRegisterAtOnce = 48, 128
	// itemsPerStore wait in registers while a longer list is built.
	itemsPerStore = 50
)

// pushTable builds a table in the next free register.
func (f *function) pushTable(e *syntax.Table) int {
	items, keyed, last := 0, 0, len(e.Fields)-1
	for _, field := range e.Fields {
		items, keyed = items+bit(field.Key == nil), keyed+bit(field.Key != nil)
	}
	open := last >= 0 && e.Fields[last].Key == nil && isMulti(e.Fields[last].Value)
	if last >= 0 && last < maxAtOnce && f.free+last < maxRegisterAtOnce && !open {
		if keyed == 0 {
			return f.pushAtOnce(e, vm.OpList, nil)
		} else if shape := f.shapeOf(e); shape != nil {
			return f.pushAtOnce(e, vm.OpRecord, shape)
		}
	}
	table, stored := f.reserve(1), 0
	f.line = e.Line
	f.emitN(vm.OpTable, table, min(keyed, math.MaxUint8), 0, items-bit(open))
	store := func(open bool) {
		count := f.free - table - 1
		f.emitN(vm.OpItems, table, count, bit(open), stored)
		f.release(table + 1)
		stored += count
	}
	for i, field := range e.Fields {
		switch {
		case field.Key != nil:
			mark := f.free
			key := f.operand(field.Key)
			f.storeAt(place{object: table, key: key}, f.operand(field.Value), field.Value.Where().EndLine)
			f.release(mark)
		case i == last && open:
			f.pushMulti(field.Value, allValues)
			store(true)
		case f.push(field.Value)-table == itemsPerStore:
			store(false)
		}
	}
	if f.free > table+1 {
		store(false)
	}
	return table
}

// shapeOf returns the shape of a constructor that has only fields with different constant names.
func (f *function) shapeOf(e *syntax.Table) lua.LValue {
	names := make([]string, 0, len(e.Fields))
	for _, field := range e.Fields {
		name, ok := f.fold(field.Key).(string)
		if !ok || slices.Contains(names, name) || strings.Contains(name, "\x00") {
			return nil
		}
		names = append(names, name)
	}
	key := strings.Join(names, "\x00")
	if f.unit.shapes[key] == nil {
		f.unit.shapes[key] = vm.NewShape(names...).Constant()
	}
	return f.unit.shapes[key]
}

func (f *function) pushAtOnce(e *syntax.Table, code vm.Opcode, shape lua.LValue) int {
	base := f.free
	for _, field := range e.Fields {
		f.push(field.Value)
	}
	f.emitK(code, base, len(e.Fields), 0, shape)
	f.release(base + 1)
	return base
}
