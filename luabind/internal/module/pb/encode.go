package pb

import (
	"slices"

	lua "github.com/yuin/gopher-lua"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
)

// maxDepth is twice what Google's C++ and Java decoders take.
const maxDepth = 200

// A job is one encode or decode.
type job struct {
	*state
	L     *lua.LState
	depth int
	// kept is on the stack and holds what Lua code has been given or has returned, for the sweep.
	kept *lua.LTable
	vm.Pacer
}

// hook passes value through the hook for its type, if there is one.
func (j *job) hook(hooks map[*definition]lua.LValue, of *definition, value lua.LValue) lua.LValue {
	fn := hooks[of]
	if fn == nil {
		return value
	}
	if replacement := vm.Apply(j.L, fn, value); replacement != lua.LNil {
		value = replacement
	}
	if j.kept == nil {
		j.kept = vm.NewTable(0, 0)
		vm.Return(j.L, j.kept)
	}
	vm.Append(j.kept, value)
	return value
}

type encoder struct {
	job
	out []byte
}

func newEncoder(L *lua.LState) encoder {
	return encoder{job{state: stateOf(L), L: L}, make([]byte, 0, 128)}
}

// finish returns the bytes, or adds them to the buffer in argument n and returns that.
func (e *encoder) finish(n int) int {
	if b, ok := vm.ToObject[*buffer](vm.Arg(e.L, n)); ok {
		b.append(e.L, vm.Bytes(e.out))
		return vm.Return(e.L, vm.Arg(e.L, n))
	}
	return codec.PushBytes(e.L, e.out)
}

func encode(L *lua.LState) int {
	e := newEncoder(L)
	d := e.checkType(L, 1)
	vm.CheckTable(L, 2)
	L.SetTop(3)
	source, ok := e.prepared(d, vm.Arg(L, 2)).(*lua.LTable)
	if !ok {
		vm.Raise(L, "the encode hook of '%s' must return a table", d.name)
	}
	e.message(d, source)
	return e.finish(3)
}

// packFields takes a message's fields as arguments, in order of number.
func packFields(L *lua.LState) int {
	e := newEncoder(L)
	d, values := e.checkType(L, 1), slices.Clone(vm.Args(L)[1:])
	if _, ok := vm.ToObject[*buffer](vm.Arg(L, 2)); ok {
		values = values[1:]
	}
	for i, f := range d.fields[:min(len(values), len(d.fields))] {
		e.field(d, f, values[i])
	}
	return e.finish(2)
}

func (e *encoder) prepared(of *definition, value lua.LValue) lua.LValue {
	if !e.encodeHooksOn {
		return value
	}
	return e.hook(e.encodeHooks, of, value)
}

func (e *encoder) message(d *definition, source *lua.LTable) {
	if e.depth++; e.depth > maxDepth {
		vm.Raise(e.L, "message too many levels: '%s' is inside %d others", d.name, maxDepth)
	}
	source = vm.Shown(e.L, source)
	for _, f := range d.fields {
		if e.ordered {
			e.field(d, f, codec.Field(e.L, source, f.name))
		} else {
			e.field(d, f, vm.Get(source, f.name))
		}
	}
	e.depth--
}

func (e *encoder) checkTable(f *field, value lua.LValue) *lua.LTable {
	t, ok := value.(*lua.LTable)
	if !ok {
		vm.ArgError(e.L, 2, "table expected at field '%s', got %s", f.name.String(), vm.TypeName(value))
	}
	return t
}

func (e *encoder) field(owner *definition, f *field, value lua.LValue) {
	if value == lua.LNil || f.of != nil && f.of.cleared {
		return
	}
	omitZero := owner.proto3 && !e.encodeDefaults && f.oneof == "" && f.kind != protoreflect.MessageKind
	switch {
	case f.isMap():
		e.entries(f, e.checkTable(f, value))
	case f.repeated:
		e.list(f, e.checkTable(f, value), omitZero)
	default:
		e.tagged(f, value, omitZero)
	}
}

func (e *encoder) tagged(f *field, value lua.LValue, omitZero bool) {
	start := len(e.out)
	e.out = protowire.AppendTag(e.out, f.number, wireType(f.kind))
	if e.value(f, value) && omitZero {
		e.out = e.out[:start]
	}
}

// value reports whether it wrote a zero or an empty message.
func (e *encoder) value(f *field, value lua.LValue) (zero bool) {
	vm.CheckSize(e.L, len(e.out))
	e.Step(e.L)
	switch f.kind {
	case protoreflect.MessageKind:
		source := e.checkTable(f, e.prepared(f.of, value))
		if !f.of.loaded {
			e.refuseContents(f, source)
		}
		e.out = append(e.out, 0)
		start := len(e.out)
		e.message(f.of, source)
		e.out = fillLength(e.out, start)
		return len(e.out) == start
	case protoreflect.EnumKind:
		number := e.enum(f, e.prepared(f.of, value))
		e.out = protowire.AppendVarint(e.out, number)
		return number == 0
	case protoreflect.GroupKind:
		vm.Raise(e.L, "unknown type group for field '%s': groups are not supported", f.name.String())
	}
	if e.out, zero = appendScalar(e.out, f.kind, value); e.out == nil {
		vm.ArgError(e.L, 2, "%s expected for field '%s', got %s", expectedFor(f.kind), f.name.String(), vm.TypeName(value))
	}
	return zero
}

// refuseContents raises where lua-protobuf would drop the fields of a type that it does not know.
func (e *encoder) refuseContents(f *field, source *lua.LTable) {
	if key, _ := vm.Next(e.L, source, lua.LNil); key != lua.LNil {
		vm.Raise(e.L, "type '%s' of field '%s' is not loaded: load its file, or set include_imports", f.of.name, f.name.String())
	}
}

// fillLength writes the length of out[start:] before it, where one byte has been left.
func fillLength(out []byte, start int) []byte {
	var room [10]byte
	return slices.Replace(out, start-1, start, protowire.AppendVarint(room[:0], uint64(len(out)-start))...)
}

func (e *encoder) enum(f *field, value lua.LValue) uint64 {
	name, isName := value.(lua.LString)
	if member := f.of.named(string(name)); isName && member != nil {
		return uint64(member.number)
	}
	number, ok := toInteger(value)
	if !ok && isName {
		vm.ArgError(e.L, 2, "can not encode unknown enum '%s' at field '%s'", string(name), f.name.String())
	} else if !ok {
		vm.ArgError(e.L, 2, "number/string expected at enum field '%s', got %s", f.name.String(), vm.TypeName(value))
	}
	return number
}

func (e *encoder) list(f *field, items *lua.LTable, omitEmpty bool) {
	items = vm.Shown(e.L, items)
	if !f.packed {
		for i := int64(1); vm.GetInt(items, i) != lua.LNil; i++ {
			e.tagged(f, vm.GetInt(items, i), false)
		}
		return
	}
	if omitEmpty && vm.GetInt(items, 1) == lua.LNil {
		return
	}
	e.out = append(protowire.AppendTag(e.out, f.number, protowire.BytesType), 0)
	start := len(e.out)
	for i := int64(1); vm.GetInt(items, i) != lua.LNil; i++ {
		e.value(f, vm.GetInt(items, i))
	}
	e.out = fillLength(e.out, start)
}

func (e *encoder) entries(f *field, entries *lua.LTable) {
	keyField, valueField := f.of.numbered(1), f.of.numbered(2)
	if keyField == nil || valueField == nil {
		return
	}
	for key, value := vm.Next(e.L, entries, lua.LNil); key != lua.LNil; key, value = vm.Next(e.L, entries, key) {
		e.out = append(protowire.AppendTag(e.out, f.number, protowire.BytesType), 0)
		start := len(e.out)
		e.tagged(keyField, key, true)
		e.tagged(valueField, value, true)
		e.out = fillLength(e.out, start)
	}
}
