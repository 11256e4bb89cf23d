package http

import (
	"encoding/hex"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
)

// unescape differs from url.QueryUnescape in keeping a "%" that starts no escape.
func unescape(text string) string {
	if !strings.ContainsAny(text, "%+") {
		return text
	}
	plain := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		c := [1]byte{text[i]}
		if c[0] == '+' {
			c[0] = ' '
		} else if c[0] == '%' && i+2 < len(text) {
			if _, err := hex.Decode(c[:], []byte(text[i+1:i+3])); err == nil {
				i += 2
			}
		}
		plain = append(plain, c[0])
	}
	return vm.Bytes(plain)
}

// splitTarget(target) returns the decoded path and the query as it came.
func splitTarget(L *lua.LState) int {
	path, query, _ := strings.Cut(vm.CheckString(L, 1), "?")
	return vm.Return(L, lua.LString(unescape(path)), lua.LString(query))
}

// parseQuery(query) returns its fields. As in skynet, a name runs up to the next "=", even over an "&".
func parseQuery(L *lua.LState) int {
	query, fields := vm.CheckString(L, 1), vm.NewTable(0, 0)
	vm.Charge(L, len(query))
	L.Push(fields)
	var pacer vm.Pacer
	for {
		name, rest, found := strings.Cut(query, "=")
		if !found {
			return 1
		}
		var value string
		value, query, _ = strings.Cut(rest, "&")
		addValue(L, fields, unescape(name), unescape(value))
		pacer.Step(L)
	}
}

// escape(text) encodes every byte but letters, digits and "_", as skynet does for a form.
func escape(L *lua.LState) int {
	const digits = "0123456789ABCDEF"
	text := vm.CheckString(L, 1)
	escaped := make([]byte, 0, len(text))
	for _, c := range []byte(text) {
		if c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' {
			escaped = append(escaped, c)
		} else {
			escaped = append(escaped, '%', digits[c>>4], digits[c&15])
		}
	}
	vm.CheckSize(L, len(escaped))
	return codec.PushBytes(L, escaped)
}
