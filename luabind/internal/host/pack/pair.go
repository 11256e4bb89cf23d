package pack

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// Lua code sees a payload as the pair (msg, sz), where msg is a light userdata
// around it. Payloads never change and are collected like any value, so a pair
// stays good for as long as it is held.

// PushPair pushes a payload as (msg, sz), and returns 2.
func PushPair(L *lua.LState, payload any, size int) int {
	if values, ok := payload.(*Values); ok {
		data := Bytes(values, pointersOf(L))
		payload, size = data, len(data)
	}
	if payload == nil {
		return vm.Return(L, Null, vm.Integer(0))
	}
	return vm.Return(L, &vm.Light{Value: payload}, vm.BoxInteger(L, int64(size)))
}

// CheckPayload reads a string at argument n, or a pair at n and n+1.
func CheckPayload(L *lua.LState, n int) (payload any, size int) {
	switch msg := vm.Arg(L, n).(type) {
	case lua.LString:
		payload, size = string(msg), len(msg)
	case *vm.Light:
		if msg == dangling {
			vm.ArgError(L, n, "the message is gone: its pointer was unpacked from a copy of bytes that no longer kept it")
		}
		wanted := vm.CheckInteger(L, n+1)
		data, isBytes := msg.Value.(string)
		if wanted < 0 || isBytes && wanted > int64(len(data)) {
			vm.ArgError(L, n+1, "size %d is outside the message's %d bytes", wanted, len(data))
		}
		if payload, size = msg.Value, int(wanted); isBytes && size < len(data) {
			payload = vm.Part(L, data[:size], len(data))
		}
	default:
		vm.TypeError(L, n, "string or message")
	}
	return payload, size
}

// CheckBytes is CheckPayload for a reader of bytes.
func CheckBytes(L *lua.LState, n int) string {
	if text, ok := vm.Arg(L, n).(lua.LString); ok {
		return string(text)
	}
	payload, _ := CheckPayload(L, n)
	data, _ := payload.(string)
	return data
}

// The functions of the skynet module. The host knows Pack and Unpack by identity, and skips the bytes for them.
var (
	Pack = vm.Flat(vm.Function("skynet.pack", func(L *lua.LState) int {
		data := Encode(L, vm.Args(L))
		return PushPair(L, data, len(data))
	}))
	PackString = vm.Function("skynet.packstring", func(L *lua.LState) int {
		return vm.Return(L, lua.LString(Encode(L, vm.Args(L))))
	})
	Unpack = vm.Function("skynet.unpack", func(L *lua.LState) int {
		return Decode(L, vm.Opt(L, 1, CheckBytes, ""))
	})
	ToString = vm.Function("skynet.tostring", func(L *lua.LState) int {
		if vm.Arg(L, 1) == lua.LNil {
			return 0
		}
		return vm.Return(L, lua.LString(CheckBytes(L, 1)))
	})
	Trash = vm.Function("skynet.trash", func(*lua.LState) int { return 0 })
)
