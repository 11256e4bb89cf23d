package pb

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"luanet/luabind/internal/lua/vm"
)

// A registry holds types by name. Unlike protoregistry it takes files in any order,
// lets a later load amend a type, and can forget one, as programs that reload expect.
type registry struct {
	types map[string]*definition // by full name, without the leading dot
	// sets lists what was loaded, for services that share it.
	sets []string
}

// A definition is a message or an enum, whose values are its fields.
type definition struct {
	name                  string // with the leading dot
	isEnum, isMap, proto3 bool
	// A definition that a field refers to exists before it is loaded, and after it is cleared.
	loaded, cleared bool
	*layout
}

// A layout never changes, so a hook may load a schema in the middle of a message.
type layout struct {
	fields   []*field // by rising number
	byName   map[string]int
	byNumber map[protowire.Number]int
	// shape names the fields, and then the oneofs.
	shape     vm.Shape
	oneofSlot []int // for each field, or 0
}

type field struct {
	name             lua.LValue
	number           protowire.Number
	kind             protoreflect.Kind
	of               *definition // of a message or an enum
	repeated, packed bool
	defaultText      *string
	oneof            string
	oneofIndex       int32
}

func (f *field) isMap() bool { return f.of != nil && f.of.isMap }

func newLayout(fields []*field) *layout {
	slices.SortStableFunc(fields, func(a, b *field) int { return cmp.Compare(a.number, b.number) })
	l := &layout{fields: fields, byName: map[string]int{}, byNumber: map[protowire.Number]int{}, oneofSlot: make([]int, len(fields))}
	var names []string
	for i, f := range fields {
		l.byName[f.name.String()], l.byNumber[f.number], names = i, i, append(names, f.name.String())
	}
	slots := map[string]int{}
	for i, f := range fields {
		if _, clashes := l.byName[f.oneof]; f.oneof != "" && !clashes {
			if slots[f.oneof] == 0 {
				slots[f.oneof], names = len(names), append(names, f.oneof)
			}
			l.oneofSlot[i] = slots[f.oneof]
		}
	}
	l.shape = vm.NewShape(names...)
	return l
}

// place returns the index of the field with that number, or -1.
func (l *layout) place(number protowire.Number) int {
	// Most messages number their fields from 1 without a gap.
	if i := int(number) - 1; uint(i) < uint(len(l.fields)) && l.fields[i].number == number && len(l.byNumber) == len(l.fields) {
		return i
	}
	if i, ok := l.byNumber[number]; ok {
		return i
	}
	return -1
}

func (l *layout) numbered(number protowire.Number) *field {
	if i := l.place(number); i >= 0 {
		return l.fields[i]
	}
	return nil
}

func (l *layout) named(name string) *field {
	if i, ok := l.byName[name]; ok {
		return l.fields[i]
	}
	return nil
}

// amend adds fields in place of those with the same name or number. An enum's numbers may have aliases.
func (d *definition) amend(added []*field) {
	names, numbers, kept := map[lua.LValue]bool{}, map[protowire.Number]bool{}, []*field(nil)
	for _, f := range slices.Backward(slices.Concat(d.fields, added)) {
		if !names[f.name] && (d.isEnum || !numbers[f.number]) {
			names[f.name], numbers[f.number], kept = true, true, append(kept, f)
		}
	}
	slices.Reverse(kept)
	d.layout = newLayout(kept)
}

func (r *registry) find(name string) *definition {
	if d := r.types[strings.TrimPrefix(name, ".")]; d != nil && !d.cleared {
		return d
	}
	return nil
}

func (r *registry) refer(name string) *definition {
	name = strings.TrimPrefix(name, ".")
	if r.types[name] == nil {
		if r.types == nil {
			r.types = map[string]*definition{}
		}
		r.types[name] = &definition{name: "." + name, layout: &layout{}}
	}
	return r.types[name]
}

func (r *registry) define(name string) *definition {
	d := r.refer(name)
	d.loaded, d.cleared = true, false
	return d
}

// load adds a FileDescriptorSet, whole or not at all. It returns how many bytes were good.
func (r *registry) load(data string) (int, error) {
	var files []*descriptorpb.FileDescriptorProto
	for rest := []byte(data); len(rest) > 0; {
		var set descriptorpb.FileDescriptorSet
		_, _, size := protowire.ConsumeField(rest)
		err := protowire.ParseError(size)
		if err == nil {
			err = proto.UnmarshalOptions{AllowPartial: true, DiscardUnknown: true}.Unmarshal(rest[:size], &set)
		}
		if offset := len(data) - len(rest); err != nil {
			return offset, fmt.Errorf("invalid schema at offset %d: %w", offset+1, err)
		}
		files, rest = append(files, set.File...), rest[size:]
	}
	for _, file := range files {
		loader{r, file.GetSyntax() == "proto3"}.scope(packageScope(file), file.MessageType, file.EnumType, file.Extension)
	}
	r.sets = append(slices.DeleteFunc(slices.Clone(r.sets), func(set string) bool { return set == data }), data)
	return len(data), nil
}

func packageScope(file *descriptorpb.FileDescriptorProto) string {
	return strings.TrimSuffix("."+file.GetPackage(), ".")
}

type loader struct {
	*registry
	proto3 bool
}

func (l loader) scope(
	prefix string, messages []*descriptorpb.DescriptorProto, enums []*descriptorpb.EnumDescriptorProto, extensions []*descriptorpb.FieldDescriptorProto,
) {
	for _, enum := range enums {
		var values []*field
		for _, value := range enum.Value {
			values = append(values, &field{name: lua.LString(value.GetName()), number: protowire.Number(value.GetNumber())})
		}
		d := l.define(prefix + "." + enum.GetName())
		d.isEnum = true
		d.amend(values)
	}
	for _, message := range messages {
		var fields []*field
		for _, f := range message.Field {
			fields = append(fields, l.field(f, message.OneofDecl))
		}
		d := l.define(prefix + "." + message.GetName())
		d.isEnum, d.isMap, d.proto3 = false, message.GetOptions().GetMapEntry(), l.proto3
		d.amend(fields)
		l.scope(d.name, message.NestedType, message.EnumType, message.Extension)
	}
	extended := map[string][]*field{}
	for _, f := range extensions {
		extended[f.GetExtendee()] = append(extended[f.GetExtendee()], l.field(f, nil))
	}
	for name, fields := range extended {
		l.define(name).amend(fields)
	}
}

func (l loader) field(source *descriptorpb.FieldDescriptorProto, oneofs []*descriptorpb.OneofDescriptorProto) *field {
	f := &field{
		name: lua.LString(source.GetName()), number: protowire.Number(source.GetNumber()), kind: protoreflect.Kind(source.GetType()),
		repeated: source.GetLabel() == descriptorpb.FieldDescriptorProto_LABEL_REPEATED, defaultText: source.DefaultValue,
	}
	if f.kind == protoreflect.MessageKind || f.kind == protoreflect.EnumKind {
		f.of = l.refer(source.GetTypeName())
	}
	if f.packed = l.proto3; source.GetOptions() != nil && source.Options.Packed != nil {
		f.packed = source.Options.GetPacked()
	}
	f.packed = f.packed && f.repeated && wireType(f.kind) != protowire.BytesType
	if index := source.GetOneofIndex(); source.OneofIndex != nil && uint(index) < uint(len(oneofs)) {
		f.oneof, f.oneofIndex = oneofs[index].GetName(), index
	}
	return f
}
