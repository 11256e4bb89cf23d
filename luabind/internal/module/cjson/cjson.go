// Package cjson is the modules cjson and cjson.safe, with the API of OpenResty's lua-cjson.
//
// encoding/json cannot serve: lua-cjson passes bytes that are not UTF-8, reads NaN and
// hexadecimal numbers, and programs match the text of its errors.
package cjson

import (
	"math"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host/pack"
	"luanet/luabind/internal/lua/vm"
)

// depthCeiling bounds the Go stack, whatever the depth settings say.
const depthCeiling = 20_000

// What encode does with NaN and the infinities, in the order of invalidNumberWords.
const (
	refuseInvalid = iota
	writeInvalid
	nullInvalid
)

var invalidNumberWords = []string{"off", "on", "null"}

// emptyArray is encoded as [].
var emptyArray = &vm.Light{Value: new(byte)}

// settings belong to one copy of the module.
type settings struct {
	*service
	encodeDepth, decodeDepth, precision       int
	sparseRatio, sparseSafe, invalidNumbers   int
	convertSparse, emptyAsObject, escapeSlash bool
	skipUnsupported, keepBuffer               bool
	decodeInvalid, markArrays, allowComments  bool
	indent                                    string
}

// service is what all copies of the module in one service share.
type service struct {
	arrayMetatable, emptyArrayMetatable *lua.LTable
	// waiting is the depth of the encodes that are inside a metamethod.
	waiting int
}

func (s *service) References(visit func(lua.LValue)) {
	visit(s.arrayMetatable)
	visit(s.emptyArrayMetatable)
}

var library = vm.Library{Name: "cjson", Constants: map[string]lua.LValue{
	"_NAME": lua.LString("cjson"), "_VERSION": lua.LString("2.1.0.11"), "null": pack.Null, "empty_array": emptyArray,
}}

// Open pushes a copy of cjson with settings of its own.
func Open(L *lua.LState) int {
	return open(L, "cjson.", Open, func(fn lua.LGFunction) lua.LGFunction { return fn })
}

// OpenSafe pushes cjson.safe, whose encode and decode return nil and a message instead of raising.
func OpenSafe(L *lua.LState) int { return open(L, "cjson.safe.", OpenSafe, protect) }

func protect(fn lua.LGFunction) lua.LGFunction {
	inner := vm.Function("cjson", fn)
	return func(L *lua.LState) int {
		checkOneArgument(L)
		L.Insert(inner, 1)
		if err := vm.PCall(L, 1, 1, nil); err != nil {
			return vm.Return(L, lua.LNil, err.Value)
		}
		return 1
	}
}

func checkOneArgument(L *lua.LState) {
	if L.GetTop() != 1 {
		vm.ArgError(L, 1, "expected 1 argument")
	}
}

func open(L *lua.LState, prefix string, renew lua.LGFunction, guard func(lua.LGFunction) lua.LGFunction) int {
	s := &settings{
		service: vm.Local[service](vm.RuntimeOf(L)), encodeDepth: 1000, decodeDepth: 1000, precision: 14, sparseRatio: 2, sparseSafe: 10,
		emptyAsObject: true, escapeSlash: true, keepBuffer: true, decodeInvalid: true,
	}
	if s.arrayMetatable == nil {
		s.arrayMetatable, s.emptyArrayMetatable = vm.NewTable(0, 0), vm.NewTable(0, 0)
	}
	module := library.New()
	vm.SetString(module, "array_mt", s.arrayMetatable)
	vm.SetString(module, "empty_array_mt", s.emptyArrayMetatable)
	add := func(name string, fn lua.LGFunction) { vm.SetString(module, name, vm.Function(prefix+name, fn)) }
	add("new", renew)
	add("encode", guard(s.encode))
	add("decode", guard(s.decode))
	add("encode_max_depth", accessor(between(&s.encodeDepth, 1, math.MaxInt32)))
	add("decode_max_depth", accessor(between(&s.decodeDepth, 1, math.MaxInt32)))
	add("encode_number_precision", accessor(between(&s.precision, 1, 16)))
	add("encode_sparse_array", accessor(
		onOff(&s.convertSparse), between(&s.sparseRatio, 0, math.MaxInt32), between(&s.sparseSafe, 0, math.MaxInt32)))
	add("encode_invalid_numbers", accessor(s.invalidNumbersSetting))
	add("encode_indent", accessor(s.indentSetting))
	add("encode_empty_table_as_object", accessor(onOff(&s.emptyAsObject)))
	add("encode_empty_table_as_array", accessor(s.emptyAsArraySetting))
	add("encode_escape_forward_slash", accessor(onOff(&s.escapeSlash)))
	add("encode_skip_unsupported_value_types", accessor(onOff(&s.skipUnsupported)))
	add("encode_keep_buffer", accessor(onOff(&s.keepBuffer))) // has no effect
	add("decode_invalid_numbers", accessor(onOff(&s.decodeInvalid)))
	add("decode_array_with_array_mt", accessor(onOff(&s.markArrays)))
	add("decode_allow_comment", accessor(onOff(&s.allowComments)))
	return vm.Return(L, module)
}

// A setting takes argument n unless that is nil, and returns its value.
type setting func(L *lua.LState, n int) lua.LValue

func accessor(list ...setting) lua.LGFunction {
	return func(L *lua.LState) int {
		if L.GetTop() > len(list) {
			vm.ArgError(L, len(list)+1, "found too many arguments")
		}
		L.SetTop(len(list))
		for i, access := range list {
			L.Push(access(L, i+1))
		}
		return len(list)
	}
}

func between(target *int, low, high int64) setting {
	return func(L *lua.LState, n int) lua.LValue {
		value := vm.Opt(L, n, vm.CheckInteger, int64(*target))
		if value < low || value > high {
			vm.ArgError(L, n, "expected integer between %d and %d", low, high)
		}
		*target = int(value)
		return vm.Integer(value)
	}
}

// checkWord returns the place of argument n in words, where false and true stand for the first two.
func checkWord(L *lua.LState, n int, words []string) int {
	switch vm.Arg(L, n) {
	case lua.LFalse:
		return 0
	case lua.LTrue:
		return 1
	}
	word := vm.CheckString(L, n)
	if !slices.Contains(words, word) {
		vm.ArgError(L, n, "invalid option '%s'", word)
	}
	return slices.Index(words, word)
}

func onOff(target *bool) setting {
	return func(L *lua.LState, n int) lua.LValue {
		if vm.Arg(L, n) != lua.LNil {
			*target = checkWord(L, n, invalidNumberWords[:2]) == 1
		}
		return lua.LBool(*target)
	}
}

func (s *settings) invalidNumbersSetting(L *lua.LState, n int) lua.LValue {
	if vm.Arg(L, n) != lua.LNil {
		s.invalidNumbers = checkWord(L, n, invalidNumberWords)
	}
	if s.invalidNumbers == nullInvalid {
		return lua.LString("null")
	}
	return lua.LBool(s.invalidNumbers == writeInvalid)
}

// emptyAsArraySetting is how cloudwu's fork spells the opposite of encode_empty_table_as_object.
func (s *settings) emptyAsArraySetting(L *lua.LState, n int) lua.LValue {
	asArray := !s.emptyAsObject
	value := onOff(&asArray)(L, n)
	s.emptyAsObject = !asArray
	return value
}

func (s *settings) indentSetting(L *lua.LState, n int) lua.LValue {
	s.indent = vm.Opt(L, n, vm.CheckString, s.indent)
	return lua.LString(s.indent)
}
