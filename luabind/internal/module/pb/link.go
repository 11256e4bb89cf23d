package pb

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile/parser"
	lua "github.com/yuin/gopher-lua"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"

	"luanet/luabind/internal/lua/vm"
)

// A linker gives the types in a parsed file their full names. The compiler's own wants
// every type imported, while lua-protobuf sees all that it has parsed and lets a hook supply the rest.
type linker struct {
	parser.Result
	L       *lua.LState
	types   *lua.LTable
	unknown *lua.LFunction
}

func declare(types *lua.LTable, scope string, messages []*descriptorpb.DescriptorProto, enums []*descriptorpb.EnumDescriptorProto) {
	for _, enum := range enums {
		vm.SetString(types, scope+"."+enum.GetName(), lua.LString("enum"))
	}
	for _, message := range messages {
		name := scope + "." + message.GetName()
		vm.SetString(types, name, lua.LString("message"))
		declare(types, name, message.NestedType, message.EnumType)
	}
}

func (l *linker) fail(at proto.Message, format string, args ...any) {
	vm.Throw(lua.LString(fmt.Sprintf("%v: %s", l.FileNode().NodeInfo(l.Node(at)).Start(), fmt.Sprintf(format, args...))))
}

// resolve looks a name up in scope and then outwards, and replaces it with the full name.
func (l *linker) resolve(at proto.Message, scope string, name *string) (isEnum bool) {
	relative, absolute := strings.CutPrefix(*name, ".")
	if absolute {
		scope = ""
	}
	for ; ; scope = scope[:strings.LastIndex(scope, ".")] {
		if category := vm.GetString(l.types, scope+"."+relative); category != lua.LNil {
			*name = scope + "." + relative
			return category == lua.LString("enum")
		}
		if scope == "" {
			break
		}
	}
	vm.Call(l.L, vm.Return(l.L, l.unknown, lua.LString(*name))-1, 2)
	full, found := l.L.Get(-2).(lua.LString)
	if !found {
		l.fail(at, "unknown type '%s'", *name)
	}
	*name, isEnum = string(full), l.L.Get(-1) == lua.LString("enum")
	l.L.Pop(2)
	return isEnum
}

func (l *linker) link(file *descriptorpb.FileDescriptorProto) {
	scope := packageScope(file)
	l.messages(scope, file.MessageType)
	l.fields(scope, file.Extension)
	for _, service := range file.Service {
		for _, method := range service.Method {
			l.resolve(method, scope, method.InputType)
			l.resolve(method, scope, method.OutputType)
		}
	}
}

func (l *linker) messages(scope string, messages []*descriptorpb.DescriptorProto) {
	defined := map[string]bool{}
	for _, message := range messages {
		name := scope + "." + message.GetName()
		if defined[name] {
			l.fail(message, "type %s already defined", name)
		}
		defined[name] = true
		l.checkDistinct(message.Field)
		l.fields(name, slices.Concat(message.Field, message.Extension))
		l.messages(name, message.NestedType)
	}
}

func (l *linker) checkDistinct(fields []*descriptorpb.FieldDescriptorProto) {
	names, numbers := map[string]bool{}, map[int32]string{}
	for _, f := range fields {
		if names[f.GetName()] {
			l.fail(f, "duplicated field name '%s'", f.GetName())
		} else if other, taken := numbers[f.GetNumber()]; taken {
			l.fail(f, "duplicated field number %d: '%s' has it too", f.GetNumber(), other)
		}
		names[f.GetName()], numbers[f.GetNumber()] = true, f.GetName()
	}
}

func (l *linker) fields(scope string, fields []*descriptorpb.FieldDescriptorProto) {
	for _, f := range fields {
		if f.Extendee != nil {
			l.resolve(f, scope, f.Extendee)
		}
		if f.TypeName == nil {
			continue
		}
		if l.resolve(f, scope, f.TypeName) {
			f.Type = descriptorpb.FieldDescriptorProto_TYPE_ENUM.Enum()
			takeEnumDefault(f)
		} else if f.Type == nil {
			f.Type = descriptorpb.FieldDescriptorProto_TYPE_MESSAGE.Enum()
		}
	}
}

// takeEnumDefault interprets the one standard option that the compiler cannot without its own linker.
func takeEnumDefault(f *descriptorpb.FieldDescriptorProto) {
	for i, option := range f.GetOptions().GetUninterpretedOption() {
		if len(option.Name) == 1 && option.Name[0].GetNamePart() == "default" && option.IdentifierValue != nil {
			f.DefaultValue, f.Options.UninterpretedOption = option.IdentifierValue, slices.Delete(f.Options.UninterpretedOption, i, i+1)
			return
		}
	}
}
