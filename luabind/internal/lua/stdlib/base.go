package stdlib

import (
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/sweep"
	"luanet/luabind/internal/lua/vm"
)

var baseLibrary = &vm.Library{
	Functions: vm.Functions{
		"assert": baseAssert, "collectgarbage": sweep.CollectGarbage, "dofile": baseDofile, "error": baseError,
		"getmetatable": baseGetMetatable, "ipairs": baseIpairs, "load": baseLoad, "loadfile": baseLoadFile,
		"pairs": basePairs, "pcall": vm.Pcall, "print": basePrint, "rawequal": baseRawEqual, "rawget": baseRawGet,
		"rawlen": baseRawLen, "rawset": baseRawSet, "select": baseSelect, "setmetatable": baseSetMetatable,
		"tonumber": baseToNumber, "tostring": baseToString, "type": baseType, "warn": baseWarn, "xpcall": vm.Xpcall,
		"loadstring": baseLoad, "unpack": tableUnpack,
	},
	Leaves: baseLeaves,
	Flat:   "assert ipairs pairs pcall select tonumber type xpcall",
	Constants: withFields(map[string]lua.LValue{"_VERSION": lua.LString("Lua 5.4"), "next": vm.NextFunction},
		"_G", "coroutine", "debug", "io", "math", "os", "package", "require", "string", "table", "utf8"),
}

func baseAssert(L *lua.LState) int {
	if !lua.LVAsBool(vm.CheckAny(L, 1)) {
		if L.GetTop() == 1 {
			vm.Raise(L, "assertion failed!")
		}
		vm.Throw(vm.Arg(L, 2))
	}
	return L.GetTop()
}

func baseError(L *lua.LState) int {
	value, level := vm.Arg(L, 1), optInteger(L, 2, 1)
	if text, ok := value.(lua.LString); ok && level > 0 {
		value = lua.LString(vm.ThreadOf(L).Frame(int(level)).Where()) + text
	}
	vm.Throw(value)
	return 0
}

func baseGetMetatable(L *lua.LState) int {
	mt := vm.Metatable(L, vm.CheckAny(L, 1))
	if mt == nil || vm.SourceOf(vm.Arg(L, 1)) != nil {
		return push(L, lua.LNil)
	}
	if standIn := vm.GetString(mt, "__metatable"); standIn != lua.LNil {
		return push(L, standIn)
	}
	return push(L, mt)
}

// checkMetatable returns argument 2, a table or nil.
func checkMetatable(L *lua.LState) *lua.LTable {
	mt, ok := vm.Arg(L, 2).(*lua.LTable)
	if !ok && (L.GetTop() < 2 || vm.Arg(L, 2) != lua.LNil) {
		vm.TypeError(L, 2, "nil or table")
	}
	return mt
}

func baseSetMetatable(L *lua.LState) int {
	t, mt := vm.CheckTable(L, 1), checkMetatable(L)
	if vm.Metafield(L, t, "__metatable") != lua.LNil {
		vm.Raise(L, "cannot change a protected metatable")
	}
	vm.SetMetatable(L, t, mt)
	return push(L, t)
}

func basePairs(L *lua.LState) int {
	object := vm.CheckAny(L, 1)
	if handler := vm.Metafield(L, object, "__pairs"); handler != lua.LNil {
		vm.NeedCarrier(L)
		vm.Return(L, handler, object)
		vm.Call(L, 1, 3)
		return 3
	}
	return vm.Return(L, vm.NextFunction, object, lua.LNil)
}

func baseIpairs(L *lua.LState) int {
	return vm.Return(L, vm.ItemFunction, vm.CheckAny(L, 1), vm.Integer(0))
}

func basePrint(L *lua.LState) int {
	line := make([]byte, 0, 64)
	for i := range L.GetTop() {
		if i > 0 {
			line = append(line, '\t')
		}
		text := vm.Display(L, vm.Arg(L, i+1))
		vm.CheckSize(L, len(line)+len(text))
		line = append(line, text...)
	}
	options := stateOf(L).options
	_, _ = options.shared(options.Stdout).Write(append(line, '\n')) // print has no way to fail
	return 0
}

func baseWarn(L *lua.LState) int {
	message, s := vm.CheckString(L, 1), stateOf(L)
	if L.GetTop() == 1 && strings.HasPrefix(message, "@") {
		s.warnings = message == "@on" || s.warnings && message != "@off"
		return 0
	}
	line := append([]byte("Lua warning: "), message...)
	for i := 2; i <= L.GetTop(); i++ {
		piece := vm.CheckString(L, i)
		vm.CheckSize(L, len(line)+len(piece))
		line = append(line, piece...)
	}
	if s.warnings {
		_, _ = s.options.shared(s.options.Stderr).Write(append(line, '\n')) // nor has warn
	}
	return 0
}

func baseRawEqual(L *lua.LState) int {
	return push(L, lua.LBool(vm.RawEqual(vm.CheckAny(L, 1), vm.CheckAny(L, 2))))
}

func baseRawGet(L *lua.LState) int {
	return push(L, vm.Get(vm.Shown(L, vm.CheckTable(L, 1)), vm.CheckAny(L, 2)))
}

func baseRawSet(L *lua.LState) int {
	vm.Charge(L, valueBytes)
	vm.Set(vm.CheckTable(L, 1), vm.CheckAny(L, 2), vm.CheckAny(L, 3))
	return push(L, vm.Arg(L, 1))
}

func baseRawLen(L *lua.LState) int {
	switch object := vm.Arg(L, 1).(type) {
	case *lua.LTable:
		return pushCount(L, vm.RawLen(vm.Shown(L, object)))
	case lua.LString:
		return pushCount(L, len(object))
	}
	return vm.TypeError(L, 1, "table or string")
}

func baseSelect(L *lua.LState) int {
	count := int64(L.GetTop() - 1)
	if text, ok := vm.Arg(L, 1).(lua.LString); ok && strings.HasPrefix(string(text), "#") {
		return vm.PushInteger(L, count)
	}
	n := vm.CheckInteger(L, 1)
	switch {
	case n == 0 || n < -count:
		vm.ArgError(L, 1, "index out of range")
	case n < 0:
		return int(-n)
	}
	return int(max(count-n+1, 0))
}

func baseToNumber(L *lua.LState) int {
	if vm.Arg(L, 2) == lua.LNil {
		if number, ok := toNumber(L, vm.CheckAny(L, 1)); ok {
			return push(L, number)
		}
		return push(L, lua.LNil)
	}
	base := vm.CheckInteger(L, 2)
	text, ok := vm.Arg(L, 1).(lua.LString)
	if !ok {
		vm.TypeError(L, 1, "string")
	}
	if base < 2 || base > 36 {
		vm.ArgError(L, 2, "base out of range")
	}
	vm.Scanned(L, len(text))
	if n, ok := parseInBase(string(text), base); ok {
		return vm.PushInteger(L, n)
	}
	return push(L, lua.LNil)
}

// parseInBase wraps around where strconv would refuse.
func parseInBase(text string, base int64) (n int64, ok bool) {
	digits, negative := strings.CutPrefix(strings.Trim(text, spaces), "-")
	if !negative {
		digits = strings.TrimPrefix(digits, "+")
	}
	for _, c := range []byte(digits) {
		digit := int64(strings.IndexByte("0123456789abcdefghijklmnopqrstuvwxyz"[:base], toLower(c)))
		if digit < 0 {
			return 0, false
		}
		n = n*base + digit
	}
	if negative {
		n = -n
	}
	return n, digits != ""
}

func baseToString(L *lua.LState) int {
	return push(L, lua.LString(vm.Display(L, vm.CheckAny(L, 1))))
}

var typeNames = func() (names [lua.LTChannel + 1]lua.LValue) {
	for kind := range names {
		names[kind] = vm.Intern(lua.LValueType(kind).String())
	}
	names[lua.LTChannel] = names[lua.LTUserData] // light
	return names
}()

func baseType(L *lua.LState) int { return push(L, typeNames[vm.CheckAny(L, 1).Type()]) }
