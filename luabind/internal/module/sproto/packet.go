package sproto

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
)

// A packet is a header and then a message, packed together. The program defines the
// header's type, in which these fields have a meaning. It never becomes a table.
var headerFields = []lua.LValue{lua.LString("type"), lua.LString("session"), lua.LString("ud")}

// writePacket(header type, tag, session, ud, message type, message) returns a packet.
func writePacket(L *lua.LState) int {
	header := checkType(L, 1)
	var room [4]lua.LValue
	values := room[:0]
	for _, f := range header.fields {
		value := lua.LNil
		if i := slices.Index(headerFields, f.name); i >= 0 {
			value = vm.Arg(L, 2+i)
		}
		values = append(values, value)
	}
	e := newEncoder(L)
	e.record(header, values)
	e.body(5)
	return codec.PushBytes(L, zeroPack(vm.Bytes(e.out)))
}

// readPacket(header type, packet) returns the tag, the session, ud and the encoded message.
func readPacket(L *lua.LState) int {
	header, d := checkType(L, 1), decoder{L: L}
	var room [4]lua.LValue
	values, rest := d.record(room[:0], header, span{data: vm.Bytes(checkPacked(L, 2))})
	vm.Charge(L, len(rest.data))
	results := [...]lua.LValue{lua.LNil, lua.LNil, lua.LNil, lua.LString(rest.data)}
	for at, f := range header.fields {
		if i := slices.Index(headerFields, f.name); i >= 0 {
			results[i] = values[at]
		}
	}
	return vm.Return(L, results[:]...)
}
