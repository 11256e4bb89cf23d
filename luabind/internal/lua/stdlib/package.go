package stdlib

import (
	"os"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

const directorySeparator = string(os.PathSeparator)

var packageLibrary = &vm.Library{
	Name:      "package",
	Functions: vm.Functions{"loadlib": packageLoadLib, "searchpath": packageSearchPath},
	Constants: withFields(map[string]lua.LValue{"config": lua.LString(directorySeparator + "\n;\n?\n!\n-\n")},
		"cpath", "loaded", "path", "preload", "searchers"),
}

var (
	preloadSearcher = vm.Function("searcher", searchPreload)
	cSearcher       = vm.Function("searcher", searchC)
)

func (s *state) newPackage() *lua.LTable {
	pkg := packageLibrary.New()
	vm.SetString(pkg, "path", s.options.path)
	vm.SetString(pkg, "cpath", s.options.cpath)
	vm.SetString(pkg, "loaded", s.loaded)
	vm.SetString(pkg, "preload", s.preload)
	vm.SetString(pkg, "searchers", vm.NewList([]lua.LValue{preloadSearcher, s.options.searcher, cSearcher}))
	return pkg
}

// Loaded returns the table that package.loaded starts as.
func Loaded(rt *vm.Runtime) *lua.LTable { return vm.Local[state](rt).loaded }

// Package returns the package library's table.
func Package(rt *vm.Runtime) *lua.LTable { return vm.Local[state](rt).pkg }

// Require is Lua's require.
func Require(L *lua.LState) int {
	name, loaded := lua.LValue(lua.LString(vm.CheckString(L, 1))), stateOf(L).loaded
	if module := vm.Index(L, loaded, name); lua.LVAsBool(module) {
		return push(L, module)
	}
	L.SetTop(0)
	pushLoader(L, name)
	origin := vm.Arg(L, 2)
	if module := vm.Apply(L, vm.Arg(L, 1), name, origin); module != lua.LNil {
		vm.SetIndex(L, loaded, name, module)
	}
	module := vm.Index(L, loaded, name)
	if module == lua.LNil {
		module = lua.LTrue
		vm.SetIndex(L, loaded, name, module)
	}
	return vm.Return(L, module, origin)
}

// pushLoader pushes the two results of the first searcher that knows the module.
func pushLoader(L *lua.LState, name lua.LValue) {
	searchers, ok := vm.Index(L, stateOf(L).pkg, lua.LString("searchers")).(*lua.LTable)
	if !ok {
		vm.Raise(L, "'package.searchers' must be a table")
	}
	var attempts string
	for i := int64(1); vm.GetInt(searchers, i) != lua.LNil; i++ {
		vm.Return(L, vm.GetInt(searchers, i), name)
		vm.Call(L, 1, 2)
		if L.Get(-2).Type() == lua.LTFunction {
			return
		}
		if reason, ok := vm.ToString(L.Get(-2)); ok {
			attempts += "\n\t" + reason
		}
		L.Pop(2)
	}
	vm.Raise(L, "module '%s' not found:%s", name.String(), attempts)
}

func searchPreload(L *lua.LState) int {
	name := vm.CheckString(L, 1)
	if loader := vm.Index(L, stateOf(L).preload, vm.Arg(L, 1)); loader != lua.LNil {
		return vm.Return(L, loader, lua.LString(":preload:"))
	}
	return push(L, lua.LString("no field package.preload['"+name+"']"))
}

// searchField looks for a module along package.path or package.cpath.
func searchField(L *lua.LState, field, name string) (path, attempts string) {
	templates, ok := vm.ToString(vm.Index(L, stateOf(L).pkg, lua.LString(field)))
	if !ok {
		vm.Raise(L, "'package.%s' must be a string", field)
	}
	return searchPath(L, strings.ReplaceAll(name, ".", directorySeparator), templates)
}

func searchLua(L *lua.LState) int {
	path, attempts := searchField(L, "path", vm.CheckString(L, 1))
	if path == "" {
		return push(L, lua.LString(attempts))
	}
	proto, err := loadPath(L, path, anyMode)
	if err != nil {
		vm.Raise(L, "error loading module '%s' from file '%s':\n\t%v", vm.CheckString(L, 1), path, err)
	}
	return vm.Return(L, proto.Instantiate(vm.RuntimeOf(L).Globals), lua.LString(path))
}

const noCModules = "luanet cannot load C modules"

// searchC only explains why a module that skynet would find is of no use.
func searchC(L *lua.LState) int {
	name := vm.CheckString(L, 1)
	// One library may hold many modules: "a.b" is also looked for in a.so.
	root, _, _ := strings.Cut(name, ".")
	var attempts []string
	for _, library := range slices.Compact([]string{name, root}) {
		path, tried := searchField(L, "cpath", library)
		if attempts = append(attempts, tried); path != "" {
			return push(L, lua.LString("found '"+path+"', but "+noCModules+
				": use a built-in module (docs/modules.md), a Lua version of it, or write it in Go (docs/embedding.md)"))
		}
	}
	if vm.Index(L, stateOf(L).pkg, lua.LString("cpath")) == emptyString {
		return 0
	}
	return push(L, lua.LString(strings.Join(attempts, "\n\t")))
}

func searchPath(L *lua.LState, name, templates string) (path, attempts string) {
	vm.CheckSize(L, len(name)*strings.Count(templates, "?"))
	var tried []string
	for path := range strings.SplitSeq(strings.ReplaceAll(templates, "?", name), ";") {
		if _, err := os.Stat(path); err == nil {
			return path, ""
		}
		tried = append(tried, "no file '"+path+"'")
		vm.PollAt(L, len(tried))
	}
	return "", strings.Join(tried, "\n\t")
}

func packageSearchPath(L *lua.LState) int {
	name, templates := vm.CheckString(L, 1), vm.CheckString(L, 2)
	if from, to := optString(L, 3, "."), optString(L, 4, directorySeparator); from != "" {
		vm.CheckSize(L, len(to)*strings.Count(name, from))
		name = strings.ReplaceAll(name, from, to)
	}
	path, attempts := searchPath(L, name, templates)
	if path == "" {
		return pushFailure(L, attempts)
	}
	return push(L, lua.LString(path))
}

func packageLoadLib(L *lua.LState) int {
	return vm.Return(L, lua.LNil, lua.LString(vm.CheckString(L, 1)+": "+noCModules), lua.LString("absent"))
}
