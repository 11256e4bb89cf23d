package pb

import (
	"errors"
	"fmt"
	"strings"

	"github.com/bufbuild/protocompile/options"
	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"
	lua "github.com/yuin/gopher-lua"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/fieldmaskpb"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/timestamppb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
)

// maxBlocks bounds the recursion of what walks the parser's tree. The parser limits only the nesting of messages.
const maxBlocks = 100_000

var compilerLibrary = vm.Library{Name: "protoc.core", Functions: vm.Functions{"parse": parseSource, "standard": standardFile}}

// OpenCompiler pushes protoc.core. Its functions return a file's descriptor twice:
// as a table, and as the bytes of a FileDescriptorSet.
func OpenCompiler(L *lua.LState) int { return vm.Return(L, compilerLibrary.New()) }

// standardFile(name, types) returns one of Google's files, or nothing.
func standardFile(L *lua.LState) int {
	for _, file := range []protoreflect.FileDescriptor{
		descriptorpb.File_google_protobuf_descriptor_proto, anypb.File_google_protobuf_any_proto,
		durationpb.File_google_protobuf_duration_proto, emptypb.File_google_protobuf_empty_proto,
		fieldmaskpb.File_google_protobuf_field_mask_proto, structpb.File_google_protobuf_struct_proto,
		timestamppb.File_google_protobuf_timestamp_proto, wrapperspb.File_google_protobuf_wrappers_proto,
	} {
		if file.Path() != vm.CheckString(L, 1) {
			continue
		}
		descriptor := protodesc.ToFileDescriptorProto(file)
		if vm.Arg(L, 2) == lua.LNil {
			return vm.Return(L, lua.LNil) + pushSet(L, descriptor)
		}
		declare(vm.CheckTable(L, 2), packageScope(descriptor), descriptor.MessageType, descriptor.EnumType)
		return vm.Return(L, toTable(descriptor.ProtoReflect())) + pushSet(L, descriptor)
	}
	return 0
}

// parseSource(text, name, types, import, unknown) calls import(name) for each import. Types maps the full names
// known so far to "message" or "enum"; for any other name, unknown(name) may return a full name and one of those.
func parseSource(L *lua.LState) int {
	l := linker{L: L, types: vm.CheckTable(L, 3), unknown: vm.CheckFunction(L, 5)}
	var err error
	if l.Result, err = parse(vm.CheckString(L, 1), vm.CheckString(L, 2)); err != nil {
		vm.Throw(lua.LString(err.Error()))
	}
	file := l.FileDescriptorProto()
	for _, name := range file.Dependency {
		vm.Apply(L, vm.Arg(L, 4), lua.LString(name))
	}
	declare(l.types, packageScope(file), file.MessageType, file.EnumType)
	l.link(file)
	if _, err = options.InterpretUnlinkedOptions(l.Result); err != nil {
		vm.Throw(lua.LString(err.Error()))
	}
	if file.Syntax == nil {
		file.Syntax = new("proto2")
	}
	return vm.Return(L, toTable(file.ProtoReflect())) + pushSet(L, file)
}

// parse leaves out protoc's rules of style, such as labels in proto2 and the last semicolon
// of a block, because lua-protobuf lets its users break them.
func parse(text, name string) (parser.Result, error) {
	if strings.Count(text, "{")+strings.Count(text, "<") > maxBlocks {
		return nil, fmt.Errorf("%s: more than %d blocks in one file", name, maxBlocks)
	}
	lenient := reporter.NewReporter(func(problem reporter.ErrorWithPos) error {
		if strings.HasSuffix(problem.Error(), "expecting ';'") && !strings.Contains(problem.Error(), "unexpected") {
			return nil
		}
		return problem
	}, nil)
	// Comments are often in a local code page, which the lexer would refuse.
	tree, err := parser.Parse(name, strings.NewReader(strings.ToValidUTF8(text, "?")), reporter.NewHandler(lenient))
	if err != nil && !errors.Is(err, reporter.ErrInvalidSource) {
		return nil, err
	}
	return parser.ResultFromAST(tree, false, reporter.NewHandler(nil))
}

func pushSet(L *lua.LState, file *descriptorpb.FileDescriptorProto) int {
	data, err := proto.MarshalOptions{AllowPartial: true}.Marshal(file)
	if err != nil {
		vm.Raise(L, "%s: %v", file.GetName(), err)
	}
	return codec.PushBytes(L, protowire.AppendBytes(protowire.AppendTag(nil, 1, protowire.BytesType), data))
}

// toTable gives enums as numbers.
func toTable(message protoreflect.Message) *lua.LTable {
	t := vm.NewTable(0, 0)
	for field, value := range message.Range {
		if !field.IsList() {
			vm.SetString(t, string(field.Name()), toValue(value))
			continue
		}
		items := make([]lua.LValue, value.List().Len())
		for i := range items {
			items[i] = toValue(value.List().Get(i))
			if item, ok := value.List().Get(i).Interface().(protoreflect.Message); ok {
				showOption(t, item.Interface())
			}
		}
		vm.SetString(t, string(field.Name()), vm.NewList(items))
	}
	return t
}

// showOption puts a custom option with a plain value under its name, as lua-protobuf does.
func showOption(t *lua.LTable, item proto.Message) {
	option, ok := item.(*descriptorpb.UninterpretedOption)
	if !ok || len(option.Name) != 1 {
		return
	}
	for field, value := range option.ProtoReflect().Range {
		if word := option.GetIdentifierValue(); word == "true" || word == "false" {
			value = protoreflect.ValueOfBool(word == "true")
		}
		if !field.IsList() {
			vm.SetString(t, option.Name[0].GetNamePart(), toValue(value))
		}
	}
}

func toValue(value protoreflect.Value) lua.LValue {
	switch v := value.Interface().(type) {
	case protoreflect.Message:
		return toTable(v)
	case protoreflect.EnumNumber:
		return vm.Integer(int64(v))
	case bool:
		return lua.LBool(v)
	case int32, int64:
		return vm.Integer(value.Int())
	case uint32, uint64:
		return vm.Integer(int64(value.Uint()))
	case float32, float64:
		return lua.LNumber(value.Float())
	case []byte:
		return lua.LString(v)
	}
	return lua.LString(value.String())
}
