// Package http does the per-byte work of the http.* modules: message heads, chunks, URLs and
// WebSocket frames. It knows no sockets, because skynet programs pass their own read and write functions.
package http

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

var library = vm.Library{Name: "http", Functions: vm.Functions{
	"reader": newReader, "parse_fields": parseFields, "parse_request_line": parseRequestLine,
	"format_fields": formatFields, "request_line": requestLine, "status_line": statusLine,
	"split_target": splitTarget, "parse_query": parseQuery, "escape": escape,
	"decoder": newDecoder, "frame": frame, "handshake_key": handshakeKey, "handshake_answer": handshakeAnswer,
}}

// Open pushes luanet.http.core.
func Open(L *lua.LState) int { return vm.Return(L, library.New()) }

// checkLimit returns argument n as a count of bytes that fits in a string. It may be math.huge.
func checkLimit(L *lua.LState, n int) int {
	return int(max(0, min(vm.CheckFloat(L, n), vm.MaxString)))
}

// addValue sets t[key], or makes it a list if the key repeats.
func addValue(L *lua.LState, t *lua.LTable, key, value string) {
	switch earlier := vm.Index(L, t, lua.LString(key)).(type) {
	case *lua.LNilType:
		vm.SetIndex(L, t, lua.LString(key), lua.LString(value))
	case *lua.LTable:
		vm.Append(earlier, lua.LString(value))
	default:
		vm.SetIndex(L, t, lua.LString(key), vm.NewList([]lua.LValue{earlier, lua.LString(value)}))
	}
}
