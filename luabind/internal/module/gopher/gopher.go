// Package gopher loads modules that were written for gopher-lua's public API.
//
// They expect Lua 5.1's one kind of number and a state that gopher-lua itself runs, so a service that
// requires one gets a stock state beside its own. "Ours" is a value of the service and "theirs" one of that
// state. Functions and userdata cross as wrappers (values.go), and a table has a twin that is kept in step (twins.go).
package gopher

import (
	"errors"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/vm"
)

// Attach lets a node's services require those loaders by name.
func Attach(node *host.Node, loaders map[string]lua.LGFunction) {
	node.Code.Overrides = map[string]bool{}
	for name, loader := range loaders {
		node.Code.Modules[name], node.Code.Overrides[name] = opener(name, loader), true
	}
}

func opener(name string, loader lua.LGFunction) lua.LGFunction {
	return func(L *lua.LState) int {
		b := bridgeOf(L)
		L.SetTop(0)
		L.Push(lua.LString(name))
		count := b.call(L, b.stock.NewFunction(loader))
		b.exportGlobals()
		// The module may hold on to its own table, and to what that leads to.
		b.begin(nil, nil)
		for _, result := range vm.Args(L) {
			b.theirs(result)
		}
		for _, t := range b.settle() {
			b.kept[t] = true
		}
		return count
	}
}

// A bridge joins one service to its stock state.
type bridge struct {
	L     *lua.LState
	stock *lua.LState
	// Each call has a stock thread of its own, since a callback may wait while another task calls.
	idle []*lua.LState
	// caller gives a function the Lua frame that its errors take their place and its name from.
	caller *lua.LFunction
	// fatal is an error that must not be caught, on its way through the module's frames.
	fatal *vm.Error
	// standard are the stock state's own globals.
	standard map[lua.LValue]bool

	wrappers map[lua.LValue]func() lua.LValue // by what they wrap; nil once the wrapper is garbage
	twins
}

const (
	callerChunk, calleeName = "luanet_caller", "luanet_callee"
	callerSource            = `local function all(...) return ... end
		return function(` + calleeName + `, ...) return all(` + calleeName + `(...)) end`
	callerPlace = callerChunk + ":2: "
)

func bridgeOf(L *lua.LState) *bridge {
	b := vm.Local[bridge](vm.RuntimeOf(L))
	if b.stock == nil {
		b.open(L)
	}
	return b
}

func (b *bridge) open(L *lua.LState) {
	b.L, b.wrappers, b.standard, b.twins = L, map[lua.LValue]func() lua.LValue{}, map[lua.LValue]bool{}, newTwins()
	b.stock = lua.NewState(lua.Options{
		RegistrySize: 256, RegistryMaxSize: vm.MaxRegisters, RegistryGrowStep: 4096, MinimizeStackMemory: true,
	})
	chunk, err := b.stock.Load(strings.NewReader(callerSource), callerChunk)
	if err != nil {
		panic(err) // the source is a constant
	}
	b.stock.Push(chunk)
	b.stock.Call(0, 1)
	b.caller = b.stock.CheckFunction(-1)
	b.stock.Pop(1)
	b.shareGlobals()
}

// shareGlobals leaves the stock state its library, for code that a module compiles, and leads all else to the service.
func (b *bridge) shareGlobals() {
	globals, ours := b.stock.G.Global, vm.RuntimeOf(b.L).Globals
	globals.RawSetString("print", lua.LNil)
	globals.ForEach(func(name, _ lua.LValue) { b.standard[name] = true })
	forward := func(fn lua.LGFunction) lua.LValue { return b.theirs(vm.Function("", fn)) }
	get := forward(func(L *lua.LState) int { return vm.Return(L, vm.Index(L, ours, vm.Arg(L, 1))) })
	set := forward(func(L *lua.LState) int {
		vm.SetIndex(L, ours, vm.Arg(L, 1), vm.Arg(L, 2))
		return 0
	})
	// The stock globals themselves must not cross.
	withoutTable := func(fn lua.LValue) lua.LGFunction {
		return func(G *lua.LState) int {
			G.Replace(1, fn)
			G.Call(G.GetTop()-1, 1)
			return 1
		}
	}
	globals.Metatable = b.stock.SetFuncs(b.stock.NewTable(), map[string]lua.LGFunction{"__index": withoutTable(get), "__newindex": withoutTable(set)})
	require := forward(func(L *lua.LState) int {
		return vm.Return(L, vm.Apply(L, vm.GetString(ours, "require"), vm.Arg(L, 1)))
	})
	searchers := b.stock.GetField(globals.RawGetString("package"), "loaders").(*lua.LTable)
	searchers.RawSetInt(2, b.stock.NewFunction(func(G *lua.LState) int {
		G.Push(require)
		return 1
	}))
}

// exportGlobals hands over what a loader has set without metamethods, as RegisterModule does.
func (b *bridge) exportGlobals() {
	globals := b.stock.G.Global
	for name, value := globals.Next(lua.LNil); name != lua.LNil; name, value = globals.Next(name) {
		if !b.standard[name] {
			b.standard[name] = true
			vm.Set(vm.RuntimeOf(b.L).Globals, b.ours(name), b.ours(value))
		}
	}
	b.settle()
}

// call runs one of their functions with the arguments of the running one of ours.
func (b *bridge) call(L *lua.LState, fn *lua.LFunction) int {
	var G *lua.LState
	if last := len(b.idle) - 1; last >= 0 {
		G, b.idle = b.idle[last], b.idle[:last]
	} else {
		G, _ = b.stock.NewThread()
	}
	b.beginCrossing()
	G.Push(b.caller)
	G.Push(fn)
	for _, arg := range vm.Args(L) {
		G.Push(b.theirs(arg))
	}
	given := b.settle()
	err := G.PCall(G.GetTop()-1, lua.MultRet, nil)
	if fatal := b.fatal; fatal != nil {
		b.fatal = nil
		panic(fatal)
	}
	b.beginCrossing(given...)
	count := G.GetTop()
	for i := range count {
		vm.Return(L, b.ours(G.Get(i+1)))
	}
	G.SetTop(0)
	b.idle = append(b.idle, G)
	var raised *lua.ApiError
	if errors.As(err, &raised) {
		value := b.ours(placed(L, raised.Object))
		b.settle()
		vm.Throw(value)
	}
	b.settle()
	return count
}

// placed gives an error the line and the function name that the service's code has for the call.
func placed(L *lua.LState, value lua.LValue) lua.LValue {
	text, ok := value.(lua.LString)
	if !ok {
		return value
	}
	frame := vm.CurrentFrame(L)
	_, name := frame.Name()
	if name == "" {
		name = "?"
	}
	return lua.LString(strings.NewReplacer(callerPlace, frame.Caller().Where(), calleeName, name).Replace(string(text)))
}

// callBack runs one of our functions with the arguments of the running one of theirs.
func (b *bridge) callBack(G *lua.LState, fn *lua.LFunction) int {
	defer func() {
		// gopher-lua would turn one of our errors into a text.
		switch raised := recover().(type) {
		case nil:
		case *vm.Error:
			b.fatal = raised
			G.RaiseError("%v", raised)
		default:
			panic(raised)
		}
	}()
	if b.fatal != nil {
		panic(b.fatal)
	}
	L, base := b.L, b.L.GetTop()
	b.beginCallBack()
	L.Push(fn)
	for i := range G.GetTop() {
		vm.Return(L, b.ours(G.Get(i+1)))
	}
	given := b.settle()
	err := vm.PCall(L, G.GetTop(), lua.MultRet, nil)
	b.beginCallBack(given...)
	if err != nil {
		value := b.theirs(err.Value)
		b.settle()
		G.Error(value, 0)
	}
	results := vm.Args(L)[base:]
	for _, result := range results {
		G.Push(b.theirs(result))
	}
	b.settle()
	L.SetTop(base)
	return len(results)
}

// References keeps from the sweep what a module may hold.
func (b *bridge) References(visit func(lua.LValue)) {
	for wrapped, wrapper := range b.wrappers {
		if theirs := wrapper(); theirs != nil && unwrapped[native](theirs) != nil {
			visit(wrapped)
		}
	}
	for _, t := range b.held() {
		visit(t.ours)
	}
}

// Close runs as the service ends.
func (b *bridge) Close() error {
	b.stock.Close()
	return nil
}
