package stdlib

import (
	"maps"
	"weak"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

var debugLibrary = &vm.Library{Name: "debug", Functions: vm.Functions{
	"debug": debugPrompt, "gethook": debugGetHook, "getinfo": debugGetInfo, "getlocal": debugGetLocal,
	"getmetatable": debugGetMetatable, "getregistry": debugGetRegistry, "getupvalue": debugGetUpvalue,
	"getuservalue": debugGetUserValue, "sethook": debugSetHook, "setlocal": debugSetLocal,
	"setmetatable": debugSetMetatable, "setupvalue": debugSetUpvalue, "setuservalue": debugSetUserValue,
	"traceback": debugTraceback, "upvalueid": debugUpvalueID, "upvaluejoin": debugUpvalueJoin,
}}

// optThread returns the thread that the arguments start with, or the running one, and the next argument's number.
func optThread(L *lua.LState) (thread *vm.Thread, next int) {
	if given, ok := vm.Arg(L, 1).(*vm.Thread); ok {
		return given, 2
	}
	return vm.ThreadOf(L), 1
}

func debugTraceback(L *lua.LState) int {
	thread, arg := optThread(L)
	message, isText := vm.ToString(vm.Arg(L, arg))
	if isText {
		message += "\n"
	} else if vm.Arg(L, arg) != lua.LNil {
		return push(L, vm.Arg(L, arg))
	}
	level := int64(0)
	if thread == vm.ThreadOf(L) {
		level = 1
	}
	return pushBuilt(L, message+thread.Traceback(int(optInteger(L, arg+1, level))))
}

func checkFrame(L *lua.LState, thread *vm.Thread, arg int) *vm.Frame {
	frame := thread.Frame(int(vm.CheckInteger(L, arg)))
	if frame == nil {
		vm.ArgError(L, arg, "level out of range")
	}
	return frame
}

func debugGetLocal(L *lua.LState) int {
	thread, arg := optThread(L)
	n := int(vm.CheckInteger(L, arg+1))
	if fn, ok := vm.Arg(L, arg).(*lua.LFunction); ok {
		if fn.IsG || n < 1 || n > min(int(fn.Proto.NumParameters), len(vm.ProtoOf(fn.Proto).Locals)) {
			return push(L, lua.LNil)
		}
		return push(L, lua.LString(vm.ProtoOf(fn.Proto).Locals[n-1].Name))
	}
	name, slot := thread.Variable(checkFrame(L, thread, arg), n)
	if slot == nil {
		return push(L, lua.LNil)
	}
	return vm.Return(L, lua.LString(name), *slot)
}

func debugSetLocal(L *lua.LState) int {
	thread, arg := optThread(L)
	frame, n, value := checkFrame(L, thread, arg), vm.CheckInteger(L, arg+1), vm.CheckAny(L, arg+2)
	name, slot := thread.Variable(frame, int(n))
	// A Go function has checked its arguments, and relies on that.
	if slot == nil || frame.Fn.IsG {
		return push(L, lua.LNil)
	}
	*slot = value
	vm.RuntimeOf(L).Wrote(value)
	return push(L, lua.LString(name))
}

// upvalueAt finds the upvalue that a function argument and the index after it name. A Go function's cannot be changed.
func upvalueAt(L *lua.LState, arg int) (name string, slot **lua.Upvalue) {
	if slot = anyUpvalueAt(L, arg); slot == nil || vm.CheckFunction(L, arg).IsG {
		return "", nil
	}
	return vm.CheckFunction(L, arg).Proto.DbgUpvalues[vm.CheckInteger(L, arg+1)-1], slot
}

func anyUpvalueAt(L *lua.LState, arg int) **lua.Upvalue {
	n, fn := vm.CheckInteger(L, arg+1), vm.CheckFunction(L, arg)
	if n < 1 || n > int64(len(fn.Upvalues)) {
		return nil
	}
	return &fn.Upvalues[n-1]
}

func debugGetUpvalue(L *lua.LState) int {
	slot := anyUpvalueAt(L, 1)
	if slot == nil {
		return 0
	}
	name, _ := upvalueAt(L, 1)
	return vm.Return(L, lua.LString(name), (*slot).Value())
}

func debugSetUpvalue(L *lua.LState) int {
	value := vm.CheckAny(L, 3)
	name, slot := upvalueAt(L, 1)
	if slot == nil {
		return 0
	}
	(*slot).SetValue(value)
	vm.RuntimeOf(L).Wrote(value)
	return push(L, lua.LString(name))
}

func debugUpvalueJoin(L *lua.LState) int {
	var slots [2]**lua.Upvalue
	for i := range slots {
		if _, slots[i] = upvalueAt(L, 2*i+1); slots[i] == nil {
			vm.ArgError(L, 2*i+2, "invalid upvalue index")
		}
	}
	*slots[0] = *slots[1]
	vm.RuntimeOf(L).Wrote((*slots[0]).Value())
	return 0
}

// upvalueIDs gives each upvalue one light userdata, without keeping it alive.
type upvalueIDs struct {
	known   map[weak.Pointer[lua.Upvalue]]*vm.Light
	pruneAt int
}

func debugUpvalueID(L *lua.LState) int {
	slot := anyUpvalueAt(L, 1)
	if slot == nil {
		return push(L, lua.LNil)
	}
	ids, key := vm.Local[upvalueIDs](vm.RuntimeOf(L)), weak.Make(*slot)
	if ids.known == nil {
		ids.known = map[weak.Pointer[lua.Upvalue]]*vm.Light{}
	}
	if len(ids.known) > ids.pruneAt {
		maps.DeleteFunc(ids.known, func(key weak.Pointer[lua.Upvalue], _ *vm.Light) bool { return key.Value() == nil })
		ids.pruneAt = 2 * len(ids.known)
	}
	if ids.known[key] == nil {
		ids.known[key] = &vm.Light{}
	}
	return push(L, ids.known[key])
}

func debugGetMetatable(L *lua.LState) int {
	if mt := vm.Metatable(L, vm.CheckAny(L, 1)); mt != nil && vm.SourceOf(vm.Arg(L, 1)) == nil {
		return push(L, mt)
	}
	return push(L, lua.LNil)
}

func debugSetMetatable(L *lua.LState) int {
	vm.SetMetatable(L, vm.Arg(L, 1), checkMetatable(L))
	return push(L, vm.Arg(L, 1))
}

func debugGetRegistry(L *lua.LState) int {
	const globalsIndex = 2
	rt, s := vm.RuntimeOf(L), stateOf(L)
	registry := rt.Registry()
	if vm.GetString(registry, "_LOADED") == lua.LNil {
		vm.SetString(registry, "_LOADED", s.loaded)
		vm.SetString(registry, "_PRELOAD", s.preload)
		vm.SetString(registry, fileTypeName, fileClass.Metatable(L))
		vm.SetInt(registry, globalsIndex, rt.Globals)
	}
	return push(L, registry)
}

// No userdata here has user values, so these give Lua's answer for one that lacks them.

func debugGetUserValue(L *lua.LState) int {
	optInteger(L, 2, 1)
	return push(L, lua.LNil)
}

func debugSetUserValue(L *lua.LState) int {
	if _, ok := vm.Arg(L, 1).(*lua.LUserData); !ok {
		vm.TypeError(L, 1, "userdata")
	}
	vm.CheckAny(L, 2)
	return push(L, lua.LNil)
}

// debugPrompt runs lines from standard input, until one says "cont".
func debugPrompt(L *lua.LState) int {
	rt := vm.RuntimeOf(L)
	input, output := streamsOf(rt).stdin.Value.(*file), streamsOf(rt).stderr.Value.(*file)
	for output.write("lua_debug> ") == nil {
		line, _ := input.use(L).readLine("\n")
		if line == lua.LNil || line == lua.LString("cont") {
			break
		}
		proto, err := compileChunk(line.String(), "=(debug command)", "t")
		if err == nil {
			L.Push(proto.Instantiate(rt.Globals))
			if raised := vm.PCall(L, 0, 0, nil); raised != nil {
				err = raised
			}
		}
		if err != nil && output.write(err.Error()+"\n") != nil {
			break
		}
	}
	return 0
}
