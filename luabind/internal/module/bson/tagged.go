package bson

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strings"
	"sync/atomic"

	lua "github.com/yuin/gopher-lua"
	mongobson "go.mongodb.org/mongo-driver/v2/bson"

	"luanet/luabind/internal/lua/vm"
)

var littleEndian = binary.LittleEndian

func tagged[T string | []byte](kind byte, payload T) lua.LString {
	return lua.LString("\x00" + string([]byte{kind}) + string(payload))
}

func untag(text string) (kind byte, payload string, ok bool) {
	if len(text) < 2 || text[0] != 0 {
		return 0, "", false
	}
	return text[1], text[2:], true
}

// checkTagged reports what is wrong with the payload of a tagged string, or "".
func checkTagged(kind byte, payload string) string {
	var name string
	var valid bool
	switch size := len(payload); kind {
	case typeNull, typeMinKey, typeMaxKey, typeUndefined:
		name, valid = "constant", size == 0
	case typeBinary:
		name, valid = "binary", size >= 1
	case typeObjectID:
		name, valid = "object id", size == 12
	case typeDate:
		name, valid = "date", size == 4
	case typeTimestamp:
		name, valid = "timestamp", size == 8
	case typeInt64:
		name, valid = "int64", size == 8
	case typeDecimal:
		name, valid = "decimal", size == 16
	case typeRegex:
		name, valid = "regex", strings.Count(payload, "\x00") == 2 && payload[size-1] == 0
	case typeCode, typeSymbol:
		name, valid = "code or symbol", size > 4 && leadingLength(payload) == size-4
	case typePointer:
		name, valid = "pointer", size > 16 && leadingLength(payload) == size-16
	case typeClosure:
		name, valid = "code with scope", size >= 4 && leadingLength(payload) == size
	default:
		return fmt.Sprintf("Invalid subtype %d", kind)
	}
	if valid {
		return ""
	}
	return "Invalid " + name
}

func leadingLength(payload string) int { return int(int32(littleEndian.Uint32([]byte(payload[:4])))) }

func newBinary(L *lua.LState) int {
	return vm.Return(L, tagged(typeBinary, "\x00"+vm.CheckString(L, 1)))
}

func newDate(L *lua.LState) int {
	return vm.Return(L, tagged(typeDate, littleEndian.AppendUint32(nil, uint32(vm.CheckInteger(L, 1)))))
}

func newInt64(L *lua.LState) int {
	return vm.Return(L, tagged(typeInt64, littleEndian.AppendUint64(nil, uint64(vm.CheckInteger(L, 1)))))
}

func newRegex(L *lua.LState) int {
	return vm.Return(L, tagged(typeRegex, vm.CheckString(L, 1)+"\x00"+vm.Opt(L, 2, vm.CheckString, "")+"\x00"))
}

// ordinals tells apart the timestamps that one process makes within a second.
var ordinals atomic.Uint32

func newTimestamp(L *lua.LState) int {
	seconds, ordinal := vm.CheckInteger(L, 1), vm.Opt(L, 2, vm.CheckInteger, 0)
	if vm.Arg(L, 2) == lua.LNil {
		ordinal = int64(ordinals.Add(1) - 1)
	}
	return vm.Return(L, tagged(typeTimestamp, littleEndian.AppendUint64(nil, uint64(seconds)<<32|uint64(uint32(ordinal)))))
}

func newObjectID(L *lua.LState) int {
	text, given := vm.ToString(vm.Arg(L, 1))
	if !given {
		id := mongobson.NewObjectID()
		return vm.Return(L, tagged(typeObjectID, id[:]))
	}
	id, err := mongobson.ObjectIDFromHex(text)
	if err != nil {
		return vm.Raise(L, "Invalid objectid %s (24 hexadecimal digits expected)", text)
	}
	return vm.Return(L, tagged(typeObjectID, id[:]))
}

// describe is bson.type: the name of a value's type, and then its parts.
func describe(L *lua.LState) int {
	value := vm.Arg(L, 1)
	text, _ := value.(lua.LString)
	kind, payload, isTagged := untag(string(text))
	named := func(name string, parts ...lua.LValue) int {
		L.Push(lua.LString(name))
		return 1 + vm.Return(L, parts...)
	}
	if !isTagged {
		switch name := vm.TypeName(value); name {
		case "nil":
			return named(name)
		case "number", "boolean", "table", "string":
			return named(name, value)
		default:
			return vm.Raise(L, "Invalid type %s", name)
		}
	}
	if fault := checkTagged(kind, payload); fault != "" {
		return vm.Raise(L, "%s", fault)
	}
	switch kind {
	case typeNull:
		return named("nil")
	case typeMinKey:
		return named("minkey")
	case typeMaxKey:
		return named("maxkey")
	case typeBinary:
		return named("binary", lua.LString(payload[1:]), vm.Integer(int64(payload[0])))
	case typeObjectID:
		return named("objectid", lua.LString(hex.EncodeToString([]byte(payload))))
	case typeDate:
		return named("date", vm.Integer(int64(int32(littleEndian.Uint32([]byte(payload))))))
	case typeTimestamp:
		both := littleEndian.Uint64([]byte(payload))
		return named("timestamp", vm.Integer(int64(both>>32)), vm.Integer(int64(uint32(both))))
	case typeInt64:
		return named("int64", vm.Integer(int64(littleEndian.Uint64([]byte(payload)))))
	case typeRegex:
		parts := strings.Split(payload, "\x00")
		return named("regex", lua.LString(parts[0]), lua.LString(parts[1]))
	}
	return named("unsupported", lua.LString(payload))
}
