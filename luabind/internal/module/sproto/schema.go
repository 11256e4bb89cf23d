package sproto

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// A kind is numbered as in the compiled schema.
type kind int

const (
	kindInteger kind = iota
	kindBoolean
	kindString
	kindDouble
	kindStruct
)

var kindNames = [...]string{"integer", "boolean", "string", "double", "table"}

// A schema never changes once loaded, so all services may share it.
type schema struct {
	types     map[string]*structType
	protocols []*protocol
	byName    map[string]*protocol
	byTag     map[int64]*protocol

	bytes int
	saved atomic.Bool // in one of the node's slots, which makes it no service's own
}

// What the parts of a schema take in memory, roughly.
const typeBytes, fieldBytes, protocolBytes = 512, 160, 128

// HeldBytes makes a schema vm.Sized.
func (s *schema) HeldBytes() int {
	if s.saved.Load() {
		return 0
	}
	return s.bytes
}

type structType struct {
	name   string
	fields []field // in rising order of tag
	shape  vm.Shape
	handle vm.Light
}

type field struct {
	name   lua.LValue
	tag    int
	kind   kind
	array  bool
	binary bool        // a kind of string, which only dumps tell apart
	scale  float64     // of a fixed-point integer, else 0
	of     *structType // of kindStruct
	// An array of structs with a key is a table indexed by of.fields[key]. If it
	// is a map, the table holds only the second field of each struct.
	key   int
	isMap bool
}

const noKey = -1

type protocol struct {
	name              string
	tag               int
	request, response *structType
	confirm           bool // "response nil"
}

// A compiled schema is itself a sproto message. These are the tags of its structs;
// each of them but the outermost has its name under tag 0.
const (
	schemaTypes, schemaProtocols                                     = 0, 1
	typeFields                                                       = 1
	fieldKind, fieldDetail, fieldTag, fieldArray, fieldKey, fieldMap = 1, 2, 3, 4, 5, 6
	protocolTag, protocolRequest, protocolResponse, protocolConfirm  = 1, 2, 3, 4
)

// A description is one struct of a compiled schema, by tag. What is absent reads as inBlob and empty.
type description struct {
	span
	number [fieldMap + 1]int
	blob   [fieldMap + 1]span
}

func (d *description) name() string { return strings.Clone(d.blob[0].data) }

// A schemaReader keeps its first error and reads on, so that its users check once.
type schemaReader struct {
	types []*structType
	err   error
}

func (r *schemaReader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *schemaReader) expect(ok bool, d *description, problem string) bool {
	if !ok {
		r.fail(d.errorf("%q %s", d.name(), problem))
	}
	return ok
}

func (r *schemaReader) describe(s span) *description {
	d := &description{span: s}
	for tag := range d.number {
		d.number[tag] = inBlob
	}
	in := readStruct(s)
	for in.next() && r.expect(in.tag < len(d.number), d, "has an unknown part") {
		d.number[in.tag], d.blob[in.tag] = in.inline, in.blob
	}
	r.fail(in.err)
	return d
}

func (r *schemaReader) list(s span) (list []*description) {
	for len(s.data) > 0 && r.err == nil {
		item, err := s.blob()
		r.fail(err)
		list = append(list, r.describe(item))
	}
	return list
}

func (r *schemaReader) typeAt(d *description, tag int) *structType {
	if index := d.number[tag]; index != inBlob && r.expect(index < len(r.types), d, "refers to a missing type") {
		return r.types[index]
	}
	return nil
}

func (r *schemaReader) field(d *description) field {
	f := field{
		name: lua.LString(d.name()), tag: d.number[fieldTag], kind: kind(d.number[fieldKind]),
		array: d.number[fieldArray] > 0, key: noKey, isMap: d.number[fieldMap] > 0,
	}
	if f.kind == inBlob {
		f.kind, f.of = kindStruct, r.typeAt(d, fieldDetail)
	} else if digits := d.number[fieldDetail]; f.kind == kindInteger && digits != inBlob {
		f.scale = math.Pow10(digits)
	}
	f.binary = f.kind == kindString && d.number[fieldDetail] == 1
	r.expect(f.kind < kindStruct || f.of != nil, d, "has no valid type")
	return f
}

func (r *schemaReader) fill(t *structType, fields []*description) {
	names, seen, lastTag := []string(nil), map[string]bool{}, -1
	for _, d := range fields {
		f, name := r.field(d), d.name()
		r.expect(f.tag > lastTag, d, "has its tag out of order")
		r.expect(!seen[name], d, "is there twice")
		t.fields, names, seen[name], lastTag = append(t.fields, f), append(names, name), true, f.tag
	}
	t.shape, t.handle.Value = vm.NewShape(names...), t
}

// bindKey finds a key's field by its tag, which can be done only when all types are filled.
func (r *schemaReader) bindKey(f *field, d *description) {
	if tag := d.number[fieldKey]; tag != inBlob && f.of != nil {
		f.key = slices.IndexFunc(f.of.fields, func(other field) bool { return other.tag == tag })
		r.expect(f.key != noKey, d, "has a key that its type lacks")
	}
	r.expect(!f.isMap || f.key == 0 && len(f.of.fields) == 2, d, "is a map, but not of a key and a value")
}

func loadSchema(compiled string) (*schema, error) {
	var r schemaReader
	s := &schema{types: map[string]*structType{}, byName: map[string]*protocol{}, byTag: map[int64]*protocol{}}
	root := r.describe(span{data: compiled})
	var fields [][]*description
	for _, d := range r.list(root.blob[schemaTypes]) {
		t := &structType{name: d.name()}
		r.types, s.types[t.name], fields = append(r.types, t), t, append(fields, r.list(d.blob[typeFields]))
	}
	for i, t := range r.types {
		r.fill(t, fields[i])
		s.bytes += typeBytes + fieldBytes*len(t.fields)
	}
	for i, t := range r.types {
		for j := range t.fields {
			r.bindKey(&t.fields[j], fields[i][j])
		}
	}
	for _, d := range r.list(root.blob[schemaProtocols]) {
		p := &protocol{d.name(), d.number[protocolTag], r.typeAt(d, protocolRequest), r.typeAt(d, protocolResponse), d.number[protocolConfirm] > 0}
		r.expect(p.tag != inBlob, d, "has no tag")
		s.protocols, s.byName[p.name], s.byTag[int64(p.tag)] = append(s.protocols, p), p, p
	}
	if r.err != nil {
		return nil, fmt.Errorf("invalid compiled schema: %w", r.err)
	}
	s.bytes += len(compiled) + protocolBytes*len(s.protocols)
	return s, nil
}

func (f *field) typeName() string {
	switch {
	case f.of != nil:
		return f.of.name
	case f.binary:
		return "binary"
	case f.scale != 0:
		return fmt.Sprintf("decimal(%g)", f.scale)
	}
	return kindNames[f.kind]
}

func (f *field) zero() lua.LValue {
	switch f.kind {
	case kindBoolean:
		return lua.LFalse
	case kindString:
		return lua.LString("")
	case kindStruct:
		return lua.LString(f.of.name)
	}
	return vm.Integer(0)
}

// defaults returns each field's zero. An array or a struct is a table that says what it holds.
func (t *structType) defaults() *lua.LTable {
	values := make([]lua.LValue, len(t.fields))
	for i, f := range t.fields {
		if values[i] = f.zero(); f.array {
			values[i] = vm.NewShape("__array").New(values[i])
		} else if f.kind == kindStruct {
			values[i] = vm.NewShape("__type").New(values[i])
		}
	}
	return t.shape.New(values...)
}
