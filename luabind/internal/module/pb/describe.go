package pb

import (
	"maps"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"luanet/luabind/internal/lua/vm"
)

func findType(L *lua.LState) *definition { return stateOf(L).registry().find(checkData(L, 1)) }

// checkField returns the field of d that argument n names or numbers, or nil.
func checkField(L *lua.LState, d *definition, n int) *field {
	if d == nil {
		return nil
	}
	if number, ok := vm.ToInteger(vm.Arg(L, n)); ok {
		return d.numbered(protowire.Number(number))
	}
	return d.named(checkData(L, n))
}

func pushType(L *lua.LState, d *definition) int {
	if d == nil {
		return 0
	}
	category := "message"
	if d.isMap {
		category = "map"
	} else if d.isEnum {
		category = "enum"
	}
	return vm.Return(L, lua.LString(d.name), lua.LString(d.name[strings.LastIndex(d.name, ".")+1:]), lua.LString(category))
}

func pushField(L *lua.LState, f *field) int {
	if f == nil {
		return 0
	}
	typeName, declared, label := "<unknown>", lua.LNil, "optional"
	if f.of != nil {
		typeName = f.of.name
	} else if f.kind.IsValid() {
		typeName = f.kind.String()
	}
	if f.defaultText != nil {
		declared = lua.LString(*f.defaultText)
	}
	if f.packed {
		label = "packed"
	} else if f.repeated {
		label = "repeated"
	}
	count := vm.Return(L, f.name, vm.Integer(int64(f.number)), lua.LString(typeName), declared, lua.LString(label))
	if f.oneof != "" {
		count += vm.Return(L, lua.LString(f.oneof), vm.Integer(int64(f.oneofIndex)))
	}
	return count
}

func describeType(L *lua.LState) int  { return pushType(L, findType(L)) }
func describeField(L *lua.LState) int { return pushField(L, checkField(L, findType(L), 2)) }

// pushIterator gives an iterator that, as next does, goes on from the name that it is given.
// place returns where the named item is, or -1.
func pushIterator[T any](L *lua.LState, subject lua.LValue, items []T, place func(name string) int, push func(*lua.LState, T) int) int {
	return vm.Return(L, vm.Function("pb iterator", func(L *lua.LState) int {
		next := 0
		if vm.Arg(L, 2) != lua.LNil {
			if next = place(checkData(L, 2)) + 1; next == 0 {
				return 0
			}
		}
		if next == len(items) {
			return 0
		}
		return push(L, items[next])
	}), subject, lua.LNil)
}

func eachType(L *lua.LState) int {
	types := slices.SortedFunc(maps.Values(stateOf(L).registry().types), func(a, b *definition) int { return strings.Compare(a.name, b.name) })
	types = slices.DeleteFunc(types, func(d *definition) bool { return d.cleared })
	return pushIterator(L, lua.LNil, types, func(name string) int {
		name = "." + strings.TrimPrefix(name, ".")
		if at, found := slices.BinarySearchFunc(types, name, func(d *definition, name string) int { return strings.Compare(d.name, name) }); found {
			return at
		}
		return -1
	}, pushType)
}

func eachField(L *lua.LState) int {
	fields := &layout{}
	if d := findType(L); d != nil {
		fields = d.layout
	}
	return pushIterator(L, vm.Arg(L, 1), fields.fields, func(name string) int { return slices.Index(fields.fields, fields.named(name)) }, pushField)
}

// translateEnum returns the name for a number, or the number for a name.
func translateEnum(L *lua.LState) int {
	switch member := checkField(L, findType(L), 2); {
	case member == nil:
		return 0
	case vm.IsNumber(vm.Arg(L, 2)):
		return vm.Return(L, member.name)
	default:
		return vm.Return(L, stateOf(L).integers.unsigned(uint64(member.number)))
	}
}

// typeFormat returns the type's name and number for a format letter, or the letter and the wire type for a name.
func typeFormat(L *lua.LState) int {
	answer := func(text string, number int) int { return vm.Return(L, lua.LString(text), vm.Integer(int64(number))) }
	name := checkData(L, 1)
	if len(name) == 1 {
		if kind := strings.Index(formatLetters, name); kind > 0 {
			return answer(protoreflect.Kind(kind).String(), kind)
		}
		return answer("!", -1)
	}
	if findType(L) != nil {
		return answer("message", int(protowire.BytesType))
	}
	for kind := protoreflect.DoubleKind; kind.IsValid(); kind++ {
		if kind.String() == name && kind != protoreflect.MessageKind {
			return answer(formatLetters[kind:kind+1], int(wireType(kind)))
		}
	}
	if wire := slices.Index(wireNames[:len(wireLetters)], name); wire >= 0 {
		return answer(wireLetters[wire:wire+1], wire)
	}
	return answer("!", int(protoreflect.MessageKind))
}
