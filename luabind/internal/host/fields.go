package host

import (
	"log/slog"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host/logging"
	"luanet/luabind/internal/host/show"
	"luanet/luabind/internal/lua/vm"
)

// luanet.log, and the fields of its lines.

// fields marks a table as the fields of a line.
type fields struct{ table *lua.LTable }

func (f fields) References(visit func(lua.LValue)) { visit(f.table) }

var fieldsClass = &vm.Class{Name: "luanet.fields", Metamethods: vm.Functions{
	"__tostring": func(L *lua.LState) int {
		return vm.Return(L, lua.LString(logging.WithFields("", vm.CheckObject[fields](L, 1, "luanet.fields").read(L))))
	},
}}

func luanetFields(L *lua.LState) int {
	return vm.Return(L, fieldsClass.New(L, fields{vm.CheckTable(L, 1)}))
}

func (f fields) read(L *lua.LState) (list []logging.Field) {
	count, asJSON := 0, Of(L).node.options.Log.JSON
	vm.ForEach(vm.Shown(L, f.table), func(key, value lua.LValue) {
		if count++; count > show.Line.Entries {
			return
		}
		field := logging.Field{Key: show.Line.Word(nil, key)}
		if asJSON {
			field.Value = show.Line.Data(L, value)
		}
		if text, ok := value.(lua.LString); ok {
			field.Text = logging.Quote(string(text))
		} else if field.Text = show.Line.Text(L, value); !strings.HasPrefix(field.Text, "{") || strings.Contains(field.Text, "\n") {
			field.Text = logging.Quote(field.Text)
		}
		list = append(list, field)
	})
	if more := count - len(list); more > 0 {
		list = append(list, logging.Field{Key: "more_fields", Text: strconv.Itoa(more), Value: more})
	}
	return list
}

// logAt makes a function of luanet.log.
func logAt(level slog.Level) lua.LGFunction {
	return func(L *lua.LState) int {
		s := Of(L)
		if level < s.node.options.LogLevel {
			return 0
		}
		var words []string
		var list []logging.Field
		for n := 1; n <= L.GetTop(); n++ {
			value := vm.Arg(L, n)
			if marked, ok := vm.ToObject[fields](value); ok {
				list = append(list, marked.read(L)...)
			} else if value.Type() == lua.LTTable && vm.Metafield(L, value, "__tostring") == lua.LNil {
				words = append(words, show.Line.Text(L, value))
			} else {
				words = append(words, vm.Display(L, value))
			}
		}
		s.node.write(logging.Entry{Source: s.handle, Service: s.Name(), Level: level, Text: strings.Join(words, " "), Fields: list}, s)
		return 0
	}
}
