// Package stdlib is Lua 5.4's standard library, written against package vm.
package stdlib

import (
	"io"
	"sync"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/stdlib/pattern"
	"luanet/luabind/internal/lua/vm"
)

// Options ties the library to its surroundings. All services of a node share one,
// whose fields must not change after the first Open.
type Options struct {
	// A nil Stdin is empty, and a nil Stdout or Stderr drops its text.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Path and CPath are the first values of package.path and package.cpath.
	Path, CPath string
	// LoadFile is the code cache behind loadfile and dofile. Nil means compileFile.
	LoadFile func(L *lua.LState, path string) (*vm.Proto, error)
	// Searcher is package.searchers[2]. Nil gives one that looks along package.path.
	Searcher lua.LGFunction
	// Require replaces the global require.
	Require lua.LGFunction
	// Exit is os.exit. Nil ends the process.
	Exit func(L *lua.LState, status int)
	// Seed gives math.random its first seed. Nil picks one at random.
	Seed func() uint64

	once              sync.Once
	require, searcher lua.LValue
	path, cpath       lua.LValue
	patterns          pattern.Cache
	input             sharedInput
	outputLock        sync.Mutex
	buffers           sync.Map // the *writeBuffer of each file that has been written and is open
}

func (o *Options) prepare() {
	o.require, o.searcher = functionOr("require", o.Require, Require), functionOr("searcher", o.Searcher, searchLua)
	o.path, o.cpath = lua.LString(o.Path), lua.LString(o.CPath)
	o.input.init(o.Stdin)
}

func functionOr(name string, given, otherwise lua.LGFunction) lua.LValue {
	if given == nil {
		given = otherwise
	}
	return vm.Function(name, given)
}

// state is what the library keeps for one runtime.
type state struct {
	options              *Options
	pkg, loaded, preload *lua.LTable
	random               generator
	warnings             bool
}

func stateOf(L *lua.LState) *state { return vm.Local[state](vm.RuntimeOf(L)) }

func (s *state) References(visit func(lua.LValue)) {
	visit(s.pkg)
	visit(s.loaded)
	visit(s.preload)
}

var moduleShape = vm.NewShape("_G", "coroutine", "debug", "io", "math", "os", "package", "string", "table", "utf8")

// Open gives rt its globals. It runs outside any thread.
func Open(rt *vm.Runtime, options *Options) {
	options.once.Do(options.prepare)
	s := vm.Local[state](rt)
	s.options, s.pkg, s.preload = options, vm.NewLazy(s.newPackage), vm.NewTable(0, 0)
	rt.Globals = baseLibrary.New()
	text := stringLibrary.New()
	modules := [...]lua.LValue{
		rt.Globals, coroutineLibrary.New(), debugLibrary.New(), vm.NewLazy(func() *lua.LTable { return newIO(rt) }),
		mathLibrary.New(), osLibrary.New(), s.pkg, text, tableLibrary.New(), utf8Library.New(),
	}
	s.loaded = moduleShape.New(modules[:]...)
	for i, name := range moduleShape.Names() {
		vm.Set(rt.Globals, name, modules[i])
	}
	vm.SetString(rt.Globals, "require", options.require)
	meta := stringMetatable.New()
	vm.SetString(meta, "__index", text)
	rt.SetStringMetatable(meta)
}

// withFields adds places for the fields that each runtime fills in, so that its
// copy of a library need not grow.
func withFields(constants map[string]lua.LValue, names ...string) map[string]lua.LValue {
	for _, name := range names {
		constants[name] = lua.LFalse
	}
	return constants
}

func push(L *lua.LState, value lua.LValue) int {
	L.Push(value)
	return 1
}

func pushFloat(L *lua.LState, f float64) int { return push(L, vm.Float(L, f)) }

func pushCount(L *lua.LState, n int) int { return vm.PushInteger(L, int64(n)) }

// pushBuilt pushes a string that the library has just allocated.
func pushBuilt(L *lua.LState, text string) int {
	vm.Charge(L, len(text))
	return push(L, lua.LString(text))
}

// pushFailure returns nil and a message.
func pushFailure(L *lua.LState, message string) int {
	return vm.Return(L, lua.LNil, lua.LString(message))
}

func optInteger(L *lua.LState, n int, otherwise int64) int64 {
	if vm.Arg(L, n) == lua.LNil {
		return otherwise
	}
	return vm.CheckInteger(L, n)
}

func optString(L *lua.LState, n int, otherwise string) string {
	return vm.Opt(L, n, vm.CheckString, otherwise)
}
