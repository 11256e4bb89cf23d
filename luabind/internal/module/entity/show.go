package entity

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

var (
	identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	keywords   = strings.Fields("and break do else elseif end false for function goto if in local nil not or repeat return then true until while")
)

// Show returns the table of a record as Lua source, with its keys in order.
func Show(record string) (text string, err error) {
	if raised := vm.NewRuntime(nil, new(vm.Pool)).Do(func(L *lua.LState) {
		var state *lua.LTable
		if state, err = decode(L, record); err == nil {
			text = show(L, state, "")
		}
	}); raised != nil {
		return "", raised
	}
	return text, err
}

func show(L *lua.LState, value lua.LValue, indent string) string {
	switch value := value.(type) {
	case lua.LString:
		return quote(string(value))
	case *lua.LTable:
		return showTable(L, value, indent)
	case *vm.Light:
		return "null"
	case lua.LNumber:
		return showFloat(float64(value))
	}
	return vm.Display(L, value)
}

func showFloat(f float64) string {
	text := fmt.Sprint(f)
	switch {
	case math.IsNaN(f):
		return "0/0"
	case math.IsInf(f, 0):
		return fmt.Sprint(math.Copysign(1, f), "/0")
	case !strings.ContainsAny(text, ".e"):
		return text + ".0"
	}
	return text
}

func showTable(L *lua.LState, t *lua.LTable, indent string) string {
	var keys []lua.LValue
	vm.ForEach(t, func(key, _ lua.LValue) { keys = append(keys, key) })
	if keys == nil {
		return "{}"
	}
	slices.SortStableFunc(keys, func(a, b lua.LValue) int {
		x, _ := vm.AsInteger(a)
		y, _ := vm.AsInteger(b)
		s, _ := a.(lua.LString)
		t, _ := b.(lua.LString)
		return cmp.Or(cmp.Compare(vm.TypeOf(a), vm.TypeOf(b)), cmp.Compare(x, y), cmp.Compare(s, t))
	})
	var text strings.Builder
	inner := indent + "  "
	for _, key := range keys {
		name, _ := key.(lua.LString)
		label := string(name)
		if !identifier.MatchString(label) || slices.Contains(keywords, label) {
			label = "[" + show(L, key, inner) + "]"
		}
		text.WriteString(inner + label + " = " + show(L, vm.Get(t, key), inner) + ",\n")
	}
	return "{\n" + text.String() + indent + "}"
}

// quote leaves nothing that a terminal would act on.
func quote(s string) string {
	var text strings.Builder
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == '"' || r == '\\':
			text.WriteString(`\` + s[:size])
		case r != utf8.RuneError && unicode.IsPrint(r):
			text.WriteString(s[:size])
		default:
			for _, b := range []byte(s[:size]) {
				fmt.Fprintf(&text, `\x%02x`, b)
			}
		}
		s = s[size:]
	}
	return `"` + text.String() + `"`
}
