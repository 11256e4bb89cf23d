// Package pb is the module pb and its companions, with the API of lua-protobuf.
// Google's module reads descriptors and the wire's primitives, and protocompile parses
// .proto text. Messages go straight between Lua tables and bytes.
package pb

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host/packed"
	"luanet/luabind/internal/lua/stdlib"
	"luanet/luabind/internal/lua/vm"
)

// A state is a set of types with its options. A service has one in use at a time.
type state struct {
	own registry
	// shared stands in for own after pb.unsafe.use "global". It never changes.
	shared *registry

	integers                       integerMode
	defaults                       defaultsMode
	enumAsValue, ordered           bool
	encodeDefaults                 bool
	defaultArrays, defaultMessages bool
	decodeHooksOn, encodeHooksOn   bool

	decodeHooks, encodeHooks map[*definition]lua.LValue
	defaultTables            map[*definition]*lua.LTable
	// These two are only keys of defaultTables.
	anyArray, anyMap definition
}

func (s *state) References(visit func(lua.LValue)) {
	for _, hooks := range [...]map[*definition]lua.LValue{s.decodeHooks, s.encodeHooks} {
		for _, hook := range hooks {
			visit(hook)
		}
	}
	for _, t := range s.defaultTables {
		visit(t)
	}
}

func (s *state) forgetTypes() {
	s.own, s.defaultTables = registry{}, map[*definition]*lua.LTable{}
	s.decodeHooks, s.encodeHooks = map[*definition]lua.LValue{}, map[*definition]lua.LValue{}
}

func (s *state) registry() *registry {
	if s.shared != nil {
		return s.shared
	}
	return &s.own
}

// service is what a runtime keeps.
type service struct {
	node    *Node
	current *lua.LUserData // holds a *state, or is nil
}

func (s *service) References(visit func(lua.LValue)) {
	if s.current != nil {
		visit(s.current)
	}
}

func serviceOf(L *lua.LState) *service { return vm.Local[service](vm.RuntimeOf(L)) }

var stateClass = vm.Class{Name: "pb.State"}

// The method makes states of the class, so it cannot be in the declaration.
func init() { stateClass.Methods = vm.Functions{"setdefault": accessState} }

func stateOf(L *lua.LState) *state {
	s := serviceOf(L)
	if s.current == nil {
		fresh := &state{anyArray: definition{layout: &layout{}}, anyMap: definition{layout: &layout{}}}
		fresh.forgetTypes()
		s.current = stateClass.New(L, fresh)
	}
	return s.current.Value.(*state)
}

var library = vm.Library{Name: "pb", Functions: vm.Functions{
	"load": load, "loadfile": loadFile, "clear": clearTypes, "state": accessState, "option": setOption,
	"encode": encode, "decode": decode, "pack": packFields, "unpack": unpackFields, "defaults": accessDefaults,
	"hook":        accessHook(func(s *state) map[*definition]lua.LValue { return s.decodeHooks }),
	"encode_hook": accessHook(func(s *state) map[*definition]lua.LValue { return s.encodeHooks }),
	"type":        describeType, "types": eachType, "field": describeField, "fields": eachField, "enum": translateEnum, "typefmt": typeFormat,
	"tohex": toHex, "fromhex": fromHex, "result": result,
}}

// Open pushes pb for a service of the node.
func (n *Node) Open(L *lua.LState) int {
	serviceOf(L).node = n
	return vm.Return(L, library.New())
}

func (s *state) checkType(L *lua.LState, n int) *definition {
	d := s.registry().find(checkData(L, n))
	if d == nil || !d.loaded {
		vm.ArgError(L, n, "type '%s' does not exists", checkData(L, n))
	} else if d.isEnum {
		vm.ArgError(L, n, "type '%s' is an enum, not a message", checkData(L, n))
	}
	return d
}

func (s *state) checkKnown(L *lua.LState, n int) *definition {
	d := s.registry().find(checkData(L, n))
	if d == nil {
		vm.ArgError(L, n, "type not found: %s", checkData(L, n))
	}
	return d
}

// loadSet returns whether it loaded, the offset reached, and after a failure its cause.
func loadSet(L *lua.LState, data string) int {
	vm.Charge(L, len(data)*loadedBytesPerByte)
	s := stateOf(L)
	offset, err := s.own.load(data)
	if err != nil {
		return vm.Return(L, lua.LFalse, vm.Integer(int64(offset+1)), lua.LString(err.Error()))
	}
	serviceOf(L).node.publish(s.own.sets)
	return vm.Return(L, lua.LTrue, vm.Integer(int64(offset+1)))
}

func load(L *lua.LState) int { return loadSet(L, checkData(L, 1)) }

func loadFile(L *lua.LState) int {
	path := vm.CheckString(L, 1)
	data, err := packed.ReadFile(path)
	if err != nil {
		return stdlib.PushError(L, path, err)
	}
	return loadSet(L, vm.Bytes(data))
}

// clearTypes forgets a field, a type, or everything.
func clearTypes(L *lua.LState) int {
	s := stateOf(L)
	if vm.Arg(L, 1) == lua.LNil {
		s.forgetTypes()
		return 0
	}
	d := s.own.find(checkData(L, 1))
	if d == nil {
		return 0
	}
	if delete(s.defaultTables, d); vm.Arg(L, 2) == lua.LNil {
		d.cleared, d.layout = true, &layout{}
		return 0
	}
	unwanted := checkField(L, d, 2)
	d.layout = newLayout(slices.DeleteFunc(slices.Clone(d.fields), func(f *field) bool { return f == unwanted }))
	return 0
}

// accessState returns the state in use, and replaces it if there is an argument.
func accessState(L *lua.LState) int {
	stateOf(L)
	s := serviceOf(L)
	previous := s.current
	if L.GetTop() > 0 {
		if vm.Arg(L, 1) != lua.LNil {
			vm.CheckObject[*state](L, 1, "pb.State")
		}
		s.current, _ = vm.Arg(L, 1).(*lua.LUserData)
	}
	return vm.Return(L, previous)
}

func accessHook(hooksOf func(*state) map[*definition]lua.LValue) lua.LGFunction {
	return func(L *lua.LState) int {
		s := stateOf(L)
		hooks, of := hooksOf(s), s.checkKnown(L, 1)
		previous := hooks[of]
		if vm.Arg(L, 2) != lua.LNil {
			hooks[of] = vm.CheckFunction(L, 2)
		} else if L.GetTop() >= 2 {
			delete(hooks, of)
		}
		if previous == nil {
			previous = lua.LNil
		}
		return vm.Return(L, previous)
	}
}

func setOption(L *lua.LState) int {
	s, name := stateOf(L), vm.CheckString(L, 1)
	if mode := slices.Index([]string{"int64_as_number", "int64_as_string", "int64_as_hexstring"}, name); mode >= 0 {
		s.integers = integerMode(mode)
		return 0
	}
	if mode := slices.Index([]string{"auto_default_values", "no_default_values", "use_default_values", "use_default_metatable"}, name); mode >= 0 {
		s.defaults = defaultsMode(mode)
		return 0
	}
	for _, option := range []struct {
		on, off string
		flag    *bool
	}{
		{"enum_as_value", "enum_as_name", &s.enumAsValue},
		{"encode_order", "no_encode_order", &s.ordered},
		{"encode_default_values", "no_encode_default_values", &s.encodeDefaults},
		{"decode_default_array", "no_decode_default_array", &s.defaultArrays},
		{"decode_default_message", "no_decode_default_message", &s.defaultMessages},
		{"enable_hooks", "disable_hooks", &s.decodeHooksOn},
		{"enable_enchooks", "disable_enchooks", &s.encodeHooksOn},
	} {
		if name == option.on || name == option.off {
			*option.flag = name == option.on
			return 0
		}
	}
	return vm.ArgError(L, 1, "invalid option '%s'", name)
}
