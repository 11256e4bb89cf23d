package pb

import (
	"slices"

	lua "github.com/yuin/gopher-lua"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"luanet/luabind/internal/lua/vm"
)

type decoder struct {
	job
	built vm.Tally
}

func newDecoder(L *lua.LState) decoder { return decoder{job: job{state: stateOf(L), L: L}} }

func decode(L *lua.LState) int { return decodeInto(L, vm.Opt(L, 2, checkData, ""), 3) }

// decodeInto fills the table in argument n, or else a new one.
func decodeInto(L *lua.LState, data string, n int) int {
	d := newDecoder(L)
	target, _ := vm.Arg(L, n).(*lua.LTable)
	return vm.Return(L, d.message(d.checkType(L, 1), reader{data: vm.CopyText(L, data)}, target))
}

// unpackFields returns a message's fields in order of number.
func unpackFields(L *lua.LState) int {
	d := newDecoder(L)
	of := d.checkType(L, 1)
	fields := of.layout
	values := d.slots(nil, fields)
	d.fields(fields, reader{data: []byte(checkData(L, 2))}, values)
	if mode := d.defaultsFor(of); mode != noDefaults {
		for i, f := range fields.fields {
			if values[i] == lua.LNil {
				values[i] = d.zero(f, of.proto3)
			}
		}
	}
	return vm.Return(L, values[:len(fields.fields)]...)
}

func (d *decoder) slots(room []lua.LValue, fields *layout) []lua.LValue {
	count := 0
	if len(fields.fields) > 0 {
		count = len(fields.shape.Names())
	}
	values := slices.Grow(room, count)[:count]
	for i := range values {
		values[i] = lua.LNil
	}
	return values
}

func (d *decoder) enter(of *definition, at int) {
	if d.depth++; d.depth > maxDepth {
		vm.Raise(d.L, "too many levels: at offset %d, '%s' is inside %d others", at+1, of.name, maxDepth)
	}
	d.built.Table(d.L, min(len(of.fields), 1))
}

func (d *decoder) message(of *definition, in reader, target *lua.LTable) lua.LValue {
	d.enter(of, in.at)
	var room [16]lua.LValue
	fields := of.layout
	values := d.slots(room[:0], fields)
	if target == nil {
		d.fields(fields, in, values)
		target = d.complete(of, fields, values)
	} else {
		d.fill(target, fields, in, values)
	}
	d.depth--
	return d.finished(of, target)
}

// fill adds to the lists and maps that target has, and gives it no defaults.
func (d *decoder) fill(target *lua.LTable, fields *layout, in reader, values []lua.LValue) {
	for i, f := range fields.fields {
		if existing, ok := vm.Get(target, f.name).(*lua.LTable); ok && f.repeated {
			values[i] = existing
		}
	}
	d.fields(fields, in, values)
	for i, value := range values {
		if value != lua.LNil {
			vm.Set(target, fields.shape.Names()[i], value)
		}
	}
}

func (d *decoder) finished(of *definition, value lua.LValue) lua.LValue {
	if !d.decodeHooksOn {
		return value
	}
	return d.hook(d.decodeHooks, of, value)
}

func (d *decoder) tag(in *reader) (protowire.Number, protowire.Type) {
	number, wire, size := protowire.ConsumeTag(in.data[in.at:])
	in.advance(d.L, size, "tag")
	d.Step(d.L)
	return number, wire
}

func (d *decoder) skip(in *reader, number protowire.Number, wire protowire.Type) {
	in.advance(d.L, protowire.ConsumeFieldValue(number, wire, in.data[in.at:]), "unknown field's "+wireNames[wire])
}

// fields reads a message into values, which has a slot for each name of the layout's shape.
func (d *decoder) fields(fields *layout, in reader, values []lua.LValue) {
	for in.more() {
		number, wire := d.tag(&in)
		i := fields.place(number)
		if i < 0 {
			d.skip(&in, number, wire)
			continue
		}
		f := fields.fields[i]
		if !f.repeated {
			values[i] = d.value(f, wire, &in)
			if slot := fields.oneofSlot[i]; slot > 0 {
				values[slot] = f.name
			}
			continue
		}
		if values[i] == lua.LNil {
			values[i] = d.container(f)
		}
		if container := values[i].(*lua.LTable); f.isMap() {
			d.entry(f, wire, &in, container)
		} else {
			d.items(f, wire, &in, container)
		}
	}
}

func (d *decoder) checkWire(f *field, wire protowire.Type, in *reader) {
	if wire == wireType(f.kind) {
		return
	}
	label := ""
	if f.packed {
		label = "packed repeated "
	} else if f.repeated {
		label = "repeated "
	}
	vm.Raise(d.L, "type mismatch for %sfield '%s' at offset %d, %s expected for type %s, got %s",
		label, f.name.String(), in.at+1, wireNames[wireType(f.kind)], f.kind, wireNames[wire])
}

func (d *decoder) value(f *field, wire protowire.Type, in *reader) lua.LValue {
	d.checkWire(f, wire, in)
	d.built.Values(d.L, 1)
	switch f.kind {
	case protoreflect.StringKind, protoreflect.BytesKind:
		text := in.delimited(d.L)
		return d.built.Text(d.L, vm.Bytes(text.data[text.at:]))
	case protoreflect.MessageKind:
		body := in.delimited(d.L)
		if f.of.cleared {
			return lua.LNil
		}
		return d.message(f.of, body, nil)
	case protoreflect.EnumKind:
		return d.finished(f.of, d.enum(f.of, in.bits(d.L, wire)))
	}
	return in.scalar(d.L, f.kind, d.integers)
}

func (s *state) enum(of *definition, bits uint64) lua.LValue {
	if member := of.numbered(protowire.Number(bits)); member != nil && !s.enumAsValue {
		return member.name
	}
	return s.integers.unsigned(bits)
}

// items takes numbers packed or one by one, whatever the schema says.
func (d *decoder) items(f *field, wire protowire.Type, in *reader, list *lua.LTable) {
	own := wireType(f.kind)
	if wire != protowire.BytesType || own == protowire.BytesType {
		vm.Append(list, d.value(f, wire, in))
		return
	}
	length := int64(vm.RawLen(list))
	for packed := in.delimited(d.L); packed.more(); d.Step(d.L) {
		length++
		vm.SetInt(list, length, d.value(f, own, &packed))
	}
}

func (d *decoder) entry(f *field, wire protowire.Type, in *reader, entries *lua.LTable) {
	d.checkWire(f, wire, in)
	var pair [2]lua.LValue
	for body := in.delimited(d.L); body.more(); {
		number, wire := d.tag(&body)
		if part := f.of.numbered(number); part != nil && number <= 2 {
			pair[number-1] = d.value(part, wire, &body)
		} else {
			d.skip(&body, number, wire)
		}
	}
	for i := range pair {
		if part := f.of.numbered(protowire.Number(i + 1)); part == nil {
			return
		} else if pair[i] == nil {
			pair[i] = d.zero(part, true)
		}
	}
	vm.Set(entries, pair[0], pair[1])
}
