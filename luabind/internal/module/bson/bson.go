// Package bson is skynet's bson module.
//
// A value that Lua has no type for is a tagged string: a zero byte, the BSON type, and a payload.
// Programs store and send those strings, so their layout is part of the API.
package bson

import (
	"math"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// The element types of the format.
const (
	typeDouble    = 0x01
	typeString    = 0x02
	typeDocument  = 0x03
	typeArray     = 0x04
	typeBinary    = 0x05
	typeUndefined = 0x06
	typeObjectID  = 0x07
	typeBoolean   = 0x08
	typeDate      = 0x09
	typeNull      = 0x0a
	typeRegex     = 0x0b
	typePointer   = 0x0c
	typeCode      = 0x0d
	typeSymbol    = 0x0e
	typeClosure   = 0x0f
	typeInt32     = 0x10
	typeTimestamp = 0x11
	typeInt64     = 0x12
	typeDecimal   = 0x13
	typeMaxKey    = 0x7f
	typeMinKey    = 0xff
)

// A document is encoded BSON as Lua holds it.
type document struct {
	data []byte
	// index has the top-level fields that may be assigned, once makeindex has run.
	index map[string]field
}

// HeldBytes makes a document vm.Sized.
func (d *document) HeldBytes() int { return cap(d.data) + len(d.index)*indexedFieldBytes }

const indexedFieldBytes = 64

type field struct {
	kind   byte
	offset int
}

var documentClass = vm.Class{
	Name:    "bson",
	Methods: vm.Functions{"decode": decode, "makeindex": makeIndex},
	Metamethods: vm.Functions{
		"__tostring": func(L *lua.LState) int { return vm.Return(L, lua.LString(checkDocument(L).data)) },
		"__len":      func(L *lua.LState) int { return vm.PushInteger(L, int64(len(checkDocument(L).data))) },
		"__newindex": replace,
	},
}

var library = vm.Library{
	Name: "bson",
	Functions: vm.Functions{
		"encode": func(L *lua.LState) int {
			e := encoder{L: L}
			e.document(vm.CheckTable(L, 1))
			return pushDocument(L, e.data)
		},
		"encode_order": func(L *lua.LState) int { return pushDocument(L, EncodeArguments(L, 1)) },
		"decode":       decode,
		"to_lightuserdata": func(L *lua.LState) int {
			if light, ok := vm.Arg(L, 1).(*vm.Light); ok {
				return vm.Return(L, light)
			}
			data := checkDocument(L).data
			vm.Charge(L, len(data))
			return vm.Return(L, &vm.Light{Value: string(data)})
		},
		"type": describe, "binary": newBinary, "date": newDate, "int64": newInt64,
		"objectid": newObjectID, "regex": newRegex, "timestamp": newTimestamp,
	},
	Constants: map[string]lua.LValue{"null": tagged(typeNull, ""), "minkey": tagged(typeMinKey, ""), "maxkey": tagged(typeMaxKey, "")},
}

// Open pushes the module.
func Open(L *lua.LState) int { return vm.Return(L, library.New()) }

func checkDocument(L *lua.LState) *document { return vm.CheckObject[*document](L, 1, "bson") }

func pushDocument(L *lua.LState, data []byte) int {
	vm.Charge(L, cap(data))
	return vm.Return(L, documentClass.New(L, &document{data: data}))
}

// bytesOf returns the bytes behind a document, or behind light userdata such as a message.
func bytesOf(value lua.LValue) ([]byte, bool) {
	if doc, ok := vm.ToObject[*document](value); ok {
		return doc.data, true
	}
	text, ok := vm.ToObject[string](value)
	return []byte(text), ok
}

func decode(L *lua.LState) int {
	if text, ok := vm.Arg(L, 1).(lua.LString); ok {
		return vm.Return(L, Decode(L, vm.CopyText(L, string(text))))
	}
	if data, ok := bytesOf(vm.Arg(L, 1)); ok {
		return vm.Return(L, Decode(L, data))
	}
	return 0
}

func makeIndex(L *lua.LState) int {
	doc, index := checkDocument(L), map[string]field{}
	r := reader{L: L, data: doc.data, end: len(doc.data)}
	r.elements(func(kind byte, key []byte) {
		switch kind {
		case typeDouble, typeBoolean, typeInt32, typeInt64, typeObjectID, typeDate, typeTimestamp:
			index[string(key)] = field{kind, r.at}
		}
		r.payload(kind)
	})
	doc.index = index
	vm.Charge(L, len(index)*indexedFieldBytes)
	return vm.Return(L, vm.Arg(L, 1))
}

// replace overwrites a field of fixed size with a value of the same type.
func replace(L *lua.LState) int {
	doc, key, value := checkDocument(L), vm.CheckString(L, 2), vm.Arg(L, 3)
	if doc.index == nil {
		return vm.Raise(L, "call makeindex first")
	}
	old, ok := doc.index[key]
	if !ok {
		return vm.Raise(L, "Can't replace key : %s", key)
	}
	e := encoder{L: L, data: doc.data[:old.offset], path: []step{{key: key}}}
	integer, isInteger := vm.AsInteger(value)
	switch old.kind {
	case typeDouble:
		e.uint64(math.Float64bits(vm.CheckFloat(L, 3)))
	case typeBoolean:
		e.value(lua.LBool(lua.LVAsBool(value)))
	case typeInt32:
		if !isInteger || integer != int64(int32(integer)) {
			e.fail("%s must be a 32bit integer", vm.Display(L, value))
		}
		e.uint32(uint32(integer))
	case typeInt64:
		if !isInteger {
			e.fail("%s must be a 64bit integer", vm.Display(L, value))
		}
		e.uint64(uint64(integer))
	default:
		kind, payload, ok := untag(vm.CheckString(L, 3))
		if !ok || kind != old.kind {
			e.fail("Type mismatch, need bson type %d", old.kind)
		}
		e.special(kind, payload)
	}
	return 0
}
