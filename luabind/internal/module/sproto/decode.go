package sproto

import (
	"math"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
)

type decoder struct {
	L     *lua.LState
	depth int
	vm.Pacer
	built vm.Tally
}

func (d *decoder) check(owner *structType, f *field, err error) {
	if err == nil {
		return
	}
	where := owner.name
	if f != nil {
		where += "." + f.name.String()
	}
	vm.Raise(d.L, "decode error in %s: %v", where, err)
}

// record appends a value or nil for each field of t, and returns what follows the struct.
func (d *decoder) record(values []lua.LValue, t *structType, data span) ([]lua.LValue, span) {
	in := readStruct(data)
	if d.depth++; d.depth > maxDepth && len(in.words.data) > 0 {
		vm.Raise(d.L, "The table is too deep: at byte %d, %s is inside %d others", data.offset+1, t.name, maxDepth)
	}
	values = slices.Grow(values, len(t.fields))[:len(t.fields)]
	for i := range values {
		values[i] = lua.LNil
	}
	for i := 0; in.next(); {
		for i < len(t.fields) && t.fields[i].tag < in.tag {
			i++
		}
		// Any other tag is from a newer schema.
		if i < len(t.fields) && t.fields[i].tag == in.tag {
			values[i] = d.field(t, &t.fields[i], in.entry)
		}
	}
	if in.err != nil {
		d.check(t, t.fieldWithTag(in.tag), in.err)
	}
	d.depth--
	return values, in.rest
}

func (t *structType) fieldWithTag(tag int) *field {
	if i := slices.IndexFunc(t.fields, func(f field) bool { return f.tag == tag }); i >= 0 {
		return &t.fields[i]
	}
	return nil
}

func (d *decoder) field(owner *structType, f *field, in entry) lua.LValue {
	scalar := !f.array && (f.kind == kindInteger || f.kind == kindBoolean)
	switch {
	case in.inline != inBlob && !scalar:
		d.check(owner, f, in.blob.errorf("the number %d stands where a longer value belongs", in.inline))
	case in.inline != inBlob:
		return d.scalar(f, int64(in.inline))
	case f.array:
		return d.array(owner, f, in.blob)
	case f.kind == kindString || f.kind == kindStruct:
		return d.object(f, in.blob)
	case f.kind == kindBoolean || len(in.blob.data) != 4 && len(in.blob.data) != 8:
		d.check(owner, f, in.blob.errorf("no %s has %d bytes", kindNames[f.kind], len(in.blob.data)))
	}
	return d.scalar(f, signed(in.blob.data))
}

func signed(data string) int64 {
	if len(data) == 4 {
		return int64(int32(unsigned(data)))
	}
	return int64(unsigned(data))
}

func (d *decoder) scalar(f *field, bits int64) lua.LValue {
	switch {
	case f.kind == kindBoolean:
		return lua.LBool(bits != 0)
	case f.kind == kindDouble:
		return vm.Float(d.L, math.Float64frombits(uint64(bits)))
	case f.scale != 0:
		return vm.Float(d.L, float64(bits)/f.scale)
	}
	return vm.Integer(bits)
}

func (d *decoder) object(f *field, data span) lua.LValue {
	if f.kind == kindString {
		return d.built.Text(d.L, data.data)
	}
	var room [16]lua.LValue
	return d.table(f.of, d.nested(room[:0], f.of, data))
}

func (d *decoder) table(t *structType, values []lua.LValue) *lua.LTable {
	present := 0
	for _, value := range values {
		if value != lua.LNil {
			present++
		}
	}
	d.built.Values(d.L, present)
	// Even a struct with nothing in it has the room of its shape.
	d.built.Table(d.L, max(present, min(len(values), 1)))
	return codec.Record(t.shape, values)
}

// nested is record for a struct that must fill its blob.
func (d *decoder) nested(values []lua.LValue, t *structType, data span) []lua.LValue {
	values, rest := d.record(values, t, data)
	if len(rest.data) > 0 {
		d.check(t, nil, rest.errorf("%d bytes follow the last field", len(rest.data)))
	}
	return values
}

func (d *decoder) array(owner *structType, f *field, data span) lua.LValue {
	d.built.Table(d.L, 0)
	if f.key != noKey {
		return d.keyed(owner, f, data)
	}
	if f.kind != kindString && f.kind != kindStruct {
		return d.scalars(owner, f, data)
	}
	var items []lua.LValue
	for len(data.data) > 0 {
		item, err := data.blob()
		d.check(owner, f, err)
		items = append(items, d.object(f, item))
		d.built.Values(d.L, 1)
	}
	return vm.NewList(items)
}

func (d *decoder) scalars(owner *structType, f *field, data span) lua.LValue {
	width, packed := 1, data.data
	if f.kind != kindBoolean && packed != "" {
		width, packed = int(packed[0]), packed[1:]
		if packed == "" {
			return vm.NewTable(0, 0)
		}
		if width != 4 && width != 8 || len(packed)%width != 0 {
			d.check(owner, f, data.errorf("%d bytes are no list of %d-byte numbers", len(packed), width))
		}
	}
	d.built.Values(d.L, len(packed)/width)
	items := make([]lua.LValue, len(packed)/width)
	for i := range items {
		items[i] = d.scalar(f, signed(packed[i*width:][:width]))
		d.Step(d.L)
	}
	return vm.NewList(items)
}

func (d *decoder) keyed(owner *structType, f *field, data span) lua.LValue {
	entries := vm.NewTable(0, 0)
	var values []lua.LValue
	for len(data.data) > 0 {
		item, err := data.blob()
		d.check(owner, f, err)
		values = d.nested(values[:0], f.of, item)
		key := values[f.key]
		switch {
		case key == lua.LNil && f.isMap:
			vm.Raise(d.L, "Can't find key field in [%s] at byte %d", f.name.String(), item.offset+1)
		case key == lua.LNil:
			vm.Raise(d.L, "Can't find main index (tag=%d) in [%s] at byte %d", f.of.fields[f.key].tag, f.name.String(), item.offset+1)
		case !f.isMap:
			vm.Set(entries, key, d.table(f.of, values))
		case values[1] == lua.LNil:
			vm.Raise(d.L, "Can't find value field in [%s] at byte %d", f.name.String(), item.offset+1)
		default:
			vm.Set(entries, key, values[1])
		}
		d.built.Values(d.L, 2)
	}
	return entries
}
