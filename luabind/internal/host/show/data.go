package show

import (
	"fmt"
	"math"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// Data is Text for JSON: lists become slices, other tables maps, and what JSON lacks becomes text.
func (style Style) Data(L *lua.LState, v lua.LValue) any {
	return (&writer{Style: style, L: L}).data(v)
}

func (w *writer) data(v lua.LValue) any {
	w.written += len(", ")
	switch v := v.(type) {
	case lua.LBool:
		return bool(v)
	case vm.Int:
		return int64(v)
	case lua.LNumber:
		if number := float64(v); !math.IsInf(number, 0) && !math.IsNaN(number) {
			return number
		}
	case lua.LString:
		if len(w.open) > 0 && len(v) > w.Bytes {
			v = v[:w.Bytes] + "..."
		}
		w.written += len(v)
		return string(v)
	case *lua.LTable:
		if len(w.open) < w.Depth && !slices.Contains(w.open, v) && vm.Metafield(w.L, v, "__tostring") == lua.LNil {
			return w.tableData(v)
		}
	}
	return w.value(v)
}

func (w *writer) tableData(t *lua.LTable) any {
	w.open = append(w.open, t)
	defer func() { w.open = w.open[:len(w.open)-1] }()
	first, count := w.entries(t)
	list, object, isList := []any{}, map[string]any{}, count != 0
	for ; len(first) > 0 && w.written < w.Total; first = first[2:] {
		position, _ := first[0].(vm.Int)
		key, value := Line.Word(nil, first[0]), w.data(first[1])
		list, object[key], isList = append(list, value), value, isList && int(position) == len(list)+1
		w.written += len(key)
	}
	if count != len(list) {
		object["..."] = rest(count, len(list))
		list = append(list, object["..."])
	}
	if isList {
		return list
	}
	return object
}

// rest stands for the entries that are left out. count is as entries gives it.
func rest(count, shown int) string {
	if count < 0 {
		return "..."
	}
	return fmt.Sprintf("... %d more", count-shown)
}
