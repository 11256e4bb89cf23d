package pb

import (
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"google.golang.org/protobuf/reflect/protoreflect"

	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
)

// A defaultsMode says what a decoded message has for the fields that were absent.
type defaultsMode uint8

const (
	autoDefaults defaultsMode = iota // copied for proto3, else none
	noDefaults
	copiedDefaults
	metatableDefaults
)

func (s *state) defaultsFor(of *definition) defaultsMode {
	switch {
	case s.defaults != autoDefaults:
		return s.defaults
	case of.proto3:
		return copiedDefaults
	}
	return noDefaults
}

// complete makes the table for a message, with defaults in its empty slots.
func (d *decoder) complete(of *definition, fields *layout, values []lua.LValue) *lua.LTable {
	mode := d.defaultsFor(of)
	containers := d.defaultArrays || of.proto3 && (mode != noDefaults || d.defaultMessages)
	for i, f := range fields.fields {
		switch {
		case values[i] != lua.LNil || f.oneof != "":
		case f.repeated:
			if containers {
				values[i] = d.container(f)
			}
		case f.kind == protoreflect.MessageKind && d.defaultMessages, f.kind != protoreflect.MessageKind && mode == copiedDefaults:
			values[i] = d.zero(f, of.proto3)
		}
	}
	t := codec.Record(fields.shape, values)
	if mode == metatableDefaults {
		vm.SetMetatable(d.L, t, d.defaultsTable(of))
	}
	return t
}

// container returns an empty list or map.
func (d *decoder) container(f *field) *lua.LTable {
	d.built.Table(d.L, 0)
	t, kind := vm.NewTable(0, 0), &d.anyArray
	if f.isMap() {
		kind = &d.anyMap
	}
	if metatable := d.defaultTables[kind]; metatable != nil {
		vm.SetMetatable(d.L, t, metatable)
	}
	return t
}

// zero returns a field's declared default. Without one it is nil, unless the default is implicit.
func (d *decoder) zero(f *field, implicit bool) lua.LValue {
	switch {
	case f.kind == protoreflect.MessageKind:
		d.enter(f.of, 0)
		t := d.complete(f.of, f.of.layout, d.slots(nil, f.of.layout))
		d.depth--
		return t
	case f.defaultText != nil:
		return d.declared(f, *f.defaultText)
	case !implicit:
		return lua.LNil
	case f.kind == protoreflect.EnumKind:
		return d.enum(f.of, 0)
	case f.kind == protoreflect.StringKind || f.kind == protoreflect.BytesKind:
		return lua.LString("")
	}
	return d.integers.fromBits(f.kind, 0)
}

func (d *decoder) declared(f *field, text string) lua.LValue {
	switch f.kind {
	case protoreflect.StringKind:
		return lua.LString(text)
	case protoreflect.BytesKind:
		// The text has C's escapes, of which Go refuses only \'.
		if data, err := strconv.Unquote(`"` + strings.NewReplacer(`\\`, `\\`, `\'`, `'`).Replace(text) + `"`); err == nil {
			return lua.LString(data)
		}
		return lua.LString(text)
	case protoreflect.BoolKind:
		return lua.LBool(text == "true")
	case protoreflect.EnumKind:
		if member := f.of.named(text); member != nil && d.enumAsValue {
			return d.integers.unsigned(uint64(member.number))
		} else if member != nil {
			return member.name
		}
	case protoreflect.FloatKind, protoreflect.DoubleKind:
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			return lua.LNumber(number)
		}
	default:
		if bits, ok := toBits(f.kind, lua.LString(text)); ok {
			return d.integers.fromBits(f.kind, bits)
		}
	}
	return lua.LNil
}

// defaultsTable returns the table of a type's defaults, which is its own __index.
func (d *decoder) defaultsTable(of *definition) *lua.LTable {
	if d.defaultTables[of] == nil {
		t := vm.NewTable(0, len(of.fields)+1)
		for _, f := range of.fields {
			if !f.repeated && f.oneof == "" && f.kind != protoreflect.MessageKind && !of.isEnum {
				vm.Set(t, f.name, d.zero(f, of.proto3))
			}
		}
		vm.SetString(t, "__index", t)
		d.defaultTables[of] = t
	}
	return d.defaultTables[of]
}

// accessDefaults returns a type's table of defaults, and replaces it if there is a second argument.
func accessDefaults(L *lua.LState) int {
	d := newDecoder(L)
	var of *definition
	switch name := strings.ToLower(checkData(L, 1)); {
	case strings.HasPrefix(name, "*a"):
		of = &d.anyArray
	case strings.HasPrefix(name, "*m"):
		of = &d.anyMap
	default:
		of = d.checkKnown(L, 1)
	}
	if L.GetTop() < 2 {
		return vm.Return(L, d.defaultsTable(of))
	}
	previous := d.defaultTables[of]
	if delete(d.defaultTables, of); lua.LVAsBool(vm.Arg(L, 2)) {
		d.defaultTables[of] = vm.CheckTable(L, 2)
	}
	if previous == nil {
		return vm.Return(L, lua.LNil)
	}
	return vm.Return(L, previous)
}
