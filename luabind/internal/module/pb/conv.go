package pb

import (
	lua "github.com/yuin/gopher-lua"
	"google.golang.org/protobuf/reflect/protoreflect"

	"luanet/luabind/internal/lua/vm"
)

var convertedKinds = []protoreflect.Kind{
	protoreflect.Int32Kind, protoreflect.Uint32Kind, protoreflect.Sint32Kind, protoreflect.Sint64Kind,
	protoreflect.FloatKind, protoreflect.DoubleKind,
}

// OpenConv pushes pb.conv, which converts between values and the integers that the wire holds for them.
func OpenConv(L *lua.LState) int {
	module := vm.NewTable(0, 2*len(convertedKinds))
	add := func(name string, convert func(L *lua.LState, mode integerMode) lua.LValue) {
		vm.SetString(module, name, vm.Function("pb.conv."+name, func(L *lua.LState) int { return vm.Return(L, convert(L, stateOf(L).integers)) }))
	}
	for _, kind := range convertedKinds {
		add("encode_"+kind.String(), func(L *lua.LState, mode integerMode) lua.LValue {
			if kind == protoreflect.FloatKind || kind == protoreflect.DoubleKind {
				vm.CheckFloat(L, 1)
			} else {
				checkInteger(L, 1)
			}
			bits, _ := toBits(kind, vm.Arg(L, 1))
			return mode.unsigned(bits)
		})
		add("decode_"+kind.String(), func(L *lua.LState, mode integerMode) lua.LValue { return mode.fromBits(kind, checkInteger(L, 1)) })
	}
	return vm.Return(L, module)
}
