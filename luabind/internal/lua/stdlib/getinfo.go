package stdlib

import (
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// A description is the table that debug.getinfo is filling.
type description struct {
	rt    *vm.Runtime
	table *lua.LTable
	fn    *lua.LFunction
	frame *vm.Frame // nil when a function was asked about, not a level
}

func debugGetInfo(L *lua.LState) int {
	thread, arg := optThread(L)
	options := optString(L, arg+1, "flnSrtu")
	if strings.Trim(options, "flLnSrtu") != "" {
		vm.ArgError(L, arg+1, "invalid option '%s'", options)
	}
	d := description{rt: vm.RuntimeOf(L), table: vm.NewTable(0, 0)}
	if d.fn, _ = vm.Arg(L, arg).(*lua.LFunction); d.fn == nil {
		if d.frame = thread.Frame(int(vm.CheckInteger(L, arg))); d.frame == nil {
			return push(L, lua.LNil)
		}
		d.fn = d.frame.Fn
	}
	for _, option := range []byte("SlunrtLf") {
		if strings.IndexByte(options, option) >= 0 {
			d.add(option)
		}
	}
	return push(L, d.table)
}

func (d *description) set(name string, value lua.LValue) { vm.SetString(d.table, name, value) }
func (d *description) setText(name, text string)         { d.set(name, lua.LString(text)) }
func (d *description) setNumber(name string, n int)      { d.set(name, vm.Integer(int64(n))) }

// goProto is what Lua reports of a function that is not written in Lua.
var goProto = &vm.Proto{
	Source:        "=[C]",
	FunctionProto: lua.FunctionProto{SourceName: "[C]", LineDefined: -1, LastLineDefined: -1, IsVarArg: lua.VarArgIsVarArg},
}

func (d *description) add(option byte) {
	proto := goProto
	if !d.fn.IsG {
		proto = vm.ProtoOf(d.fn.Proto)
	}
	switch option {
	case 'S':
		d.addSource(proto)
	case 'l':
		if d.setNumber("currentline", -1); d.frame != nil {
			d.setNumber("currentline", d.frame.Line())
		}
	case 'u':
		d.setNumber("nups", len(d.fn.Upvalues))
		d.setNumber("nparams", int(proto.NumParameters))
		d.set("isvararg", lua.LBool(proto.IsVarArg != 0))
	case 'n':
		d.addName()
	case 'r':
		first, count := d.rt.Transferred(d.frame)
		d.setNumber("ftransfer", first)
		d.setNumber("ntransfer", count)
	case 't':
		d.set("istailcall", lua.LBool(d.frame != nil && d.frame.IsTailCall()))
	case 'L':
		if !d.fn.IsG {
			d.set("activelines", activeLines(proto))
		}
	case 'f':
		d.set("func", d.fn)
	}
}

func (d *description) addSource(proto *vm.Proto) {
	what := "Lua"
	if d.fn.IsG {
		what = "C"
	} else if proto.LineDefined == 0 {
		what = "main"
	}
	d.setText("source", proto.Source)
	d.setText("short_src", proto.SourceName)
	d.setNumber("linedefined", proto.LineDefined)
	d.setNumber("lastlinedefined", proto.LastLineDefined)
	d.setText("what", what)
}

func (d *description) addName() {
	var kind, name string
	if d.frame != nil {
		kind, name = d.frame.Name()
	}
	if d.setText("namewhat", kind); kind != "" {
		d.setText("name", name)
	}
}

func activeLines(proto *vm.Proto) *lua.LTable {
	lines := vm.NewTable(0, 0)
	for _, line := range proto.Lines {
		if line > 0 {
			vm.SetInt(lines, int64(line), lua.LTrue)
		}
	}
	return lines
}
