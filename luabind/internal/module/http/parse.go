package http

import (
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

const (
	blanks = " \t"
	// lineBreakers would end a line, or a C string, in the middle of a header.
	lineBreakers = "\r\n\x00"
)

// isToken reports whether text may be a method or a header's name.
func isToken(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(c rune) bool {
		return c <= ' ' || c > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, c)
	})
}

// parseRequestLine(line) returns the method, the target and the version as a number, or nil.
func parseRequestLine(L *lua.LState) int {
	line := vm.CheckString(L, 1)
	first, last := strings.IndexAny(line, blanks), strings.LastIndexAny(line, blanks)
	if first == last || !isToken(line[:first]) || strings.ContainsAny(line, lineBreakers) {
		return vm.Return(L, lua.LNil)
	}
	digits, isHTTP := strings.CutPrefix(line[last+1:], "HTTP/")
	version, err := strconv.ParseFloat(digits, 64)
	if !isHTTP || err != nil || strings.Trim(digits, "0123456789.") != "" {
		return vm.Return(L, lua.LNil)
	}
	return vm.Return(L, lua.LString(line[:first]), lua.LString(strings.Trim(line[first:last], blanks)), lua.LNumber(version))
}

// parseFields(lines, from, header, strict) adds lines[from] and those after it to header, under lower-case
// names. It returns header, or nil if a line is malformed. With strict, so is a folded line, and a name that is no token.
func parseFields(L *lua.LState) int {
	lines, from, header := vm.CheckTable(L, 1), vm.CheckInteger(L, 2), vm.CheckTable(L, 3)
	strict := lua.LVAsBool(vm.Arg(L, 4))
	lineAt := func(i int64) string {
		line, _ := vm.ToString(vm.GetInt(lines, i))
		return line
	}
	continues := func(line string) bool { return line != "" && (line[0] == ' ' || line[0] == '\t') }
	for i, count := from, int64(vm.RawLen(lines)); i <= count; {
		line := lineAt(i)
		name, value, found := strings.Cut(line, ":")
		if !found || continues(line) || disguisesFraming(name) || strict && (!isToken(name) || continues(lineAt(i+1))) {
			return vm.Return(L, lua.LNil)
		}
		parts := []string{value}
		for i++; continues(lineAt(i)); i++ {
			parts = append(parts, strings.TrimPrefix(lineAt(i), "\t"))
		}
		value = strings.Trim(strings.Join(parts, ""), blanks)
		if strings.ContainsAny(name, lineBreakers) || strings.ContainsAny(value, lineBreakers) {
			return vm.Return(L, lua.LNil)
		}
		addValue(L, header, lowerASCII(name), value)
	}
	return vm.Return(L, header)
}

// disguisesFraming reports a name that a proxy may take to say where the body ends, and we would not.
func disguisesFraming(name string) bool {
	bare := strings.TrimRight(name, blanks)
	return bare != name && (strings.EqualFold(bare, "content-length") || strings.EqualFold(bare, "transfer-encoding"))
}

// lowerASCII leaves other bytes alone: strings.ToLower would turn the Kelvin sign into a "k".
func lowerASCII(name string) string {
	lower := []byte(name)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] = c + 'a' - 'A'
		}
	}
	return vm.Bytes(lower)
}
