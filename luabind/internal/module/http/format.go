package http

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
)

// skynetPhrases are the reason phrases that skynet words differently from net/http.
var skynetPhrases = map[int]string{
	408: "Request Time-out", 414: "Request-URI Too Large", 416: "Requested range not satisfiable",
	504: "Gateway Time-out", 505: "HTTP Version not supported",
}

// statusLine(status) returns the first line of a response.
func statusLine(L *lua.LState) int {
	number, ok := vm.ToInteger(vm.Arg(L, 1))
	if !ok || number < 0 || number > 999 {
		vm.Raise(L, "invalid HTTP status %s", vm.Display(L, vm.Arg(L, 1)))
	}
	status := int(number)
	return codec.PushBytes(L, fmt.Appendf(nil, "HTTP/1.1 %03d %s\r\n", status, cmp.Or(skynetPhrases[status], http.StatusText(status))))
}

// requestLine(method, target) returns the first line of a request.
func requestLine(L *lua.LState) int {
	method, target := vm.CheckString(L, 1), vm.CheckString(L, 2)
	if !isToken(method) {
		vm.Raise(L, "invalid HTTP method %q", method)
	}
	if strings.ContainsFunc(target, func(c rune) bool { return c < ' ' }) {
		vm.Raise(L, "invalid URL %q: it has a line break or another control character", target)
	}
	return vm.Return(L, lua.LString(method+" "+cmp.Or(strings.ReplaceAll(target, " ", "%20"), "/")+" HTTP/1.1\r\n"))
}

// formatFields(header, separator, ...) returns header's lines, leaving out the names that follow.
// A list gives a line for each item. It raises for what would not stay on its own line.
func formatFields(L *lua.LState) int {
	header, separator := vm.Arg(L, 1), vm.CheckString(L, 2)
	var omitted []string
	for n := 3; n <= L.GetTop(); n++ {
		omitted = append(omitted, vm.CheckString(L, n))
	}
	var text []byte
	write := func(name string, item lua.LValue) {
		value := vm.Display(L, item)
		if strings.ContainsAny(value, lineBreakers) {
			// The value is not quoted, since it may be a secret.
			vm.Raise(L, "invalid value for header %q: it has a line break or a zero byte", name)
		}
		text = append(append(append(append(text, name...), separator...), value...), crlf...)
	}
	isTable := codec.Pairs(L, header, func(key, value lua.LValue) {
		name := vm.Display(L, key)
		if !isToken(name) {
			vm.Raise(L, "invalid header name %q", name)
		}
		for _, other := range omitted {
			if strings.EqualFold(name, other) {
				return
			}
		}
		if _, isList := value.(*lua.LTable); !isList || vm.Metafield(L, value, "__tostring") != lua.LNil {
			write(name, value)
			return
		}
		for i := 1; codec.Item(L, value, i) != lua.LNil; i++ {
			write(name, codec.Item(L, value, i))
		}
	})
	if !isTable && lua.LVAsBool(header) {
		vm.Raise(L, "the HTTP header must be a table, not a %s", vm.TypeName(header))
	}
	return codec.PushBytes(L, text)
}
