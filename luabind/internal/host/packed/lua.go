package packed

import (
	"os"
	"path/filepath"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/stdlib"
	"luanet/luabind/internal/lua/vm"
)

// ReadChunk is stdlib.ReadChunk.
func ReadChunk(path string) (string, error) {
	if !Has(path) {
		return stdlib.ReadChunk(path)
	}
	data, err := ReadFile(path)
	return stdlib.ChunkIn(string(data)), err
}

// Reveal lets a runtime's io and package.searchpath find packed files. Its libraries must be open.
func Reveal(rt *vm.Runtime) {
	plain := vm.GetString(rt.Globals, "io").(*lua.LTable)
	revealing := vm.NewLazy(func() *lua.LTable {
		library := vm.NewTable(0, 0)
		vm.ForEach(plain, func(name, value lua.LValue) { vm.Set(library, name, value) })
		wrap(library, "open", func(L *lua.LState) (lua.LValue, func()) {
			return prepare(L, vm.Opt(L, 2, vm.CheckString, "r"))
		})
		for name, mode := range map[string]string{"lines": "r", "input": "r", "output": "w"} {
			wrap(library, name, func(L *lua.LState) (lua.LValue, func()) { return prepare(L, mode) })
		}
		return library
	})
	vm.SetString(rt.Globals, "io", revealing)
	vm.SetString(stdlib.Loaded(rt), "io", revealing)

	library := vm.GetString(rt.Globals, "package").(*lua.LTable)
	search := vm.GetString(library, "searchpath").(*lua.LFunction)
	vm.SetString(library, "searchpath", vm.Function("package.searchpath", func(L *lua.LState) int {
		name, templates := vm.CheckString(L, 1), vm.CheckString(L, 2)
		if from, to := vm.Opt(L, 3, vm.CheckString, "."), vm.Opt(L, 4, vm.CheckString, string(filepath.Separator)); from != "" {
			vm.CheckSize(L, len(to)*strings.Count(name, from))
			name = strings.ReplaceAll(name, from, to)
		}
		vm.CheckSize(L, len(name)*strings.Count(templates, "?"))
		for path := range strings.SplitSeq(strings.ReplaceAll(templates, "?", name), ";") {
			if _, err := Stat(path); err == nil {
				return vm.Return(L, lua.LString(path))
			}
		}
		return search.GFunction(L) // for its list of what was tried
	}))
}

// wrap gives a function another first argument, which is good until done is called.
func wrap(library *lua.LTable, name string, first func(L *lua.LState) (value lua.LValue, done func())) {
	plain := vm.GetString(library, name).(*lua.LFunction)
	vm.SetString(library, name, vm.Function(vm.FunctionName(plain), func(L *lua.LState) int {
		if value, done := first(L); value != nil {
			defer done()
			L.Replace(1, value)
		}
		return plain.GFunction(L)
	}))
}

// prepare returns the path of a real file to open in place of argument 1, or nil for that one itself.
// A file that is opened for writing becomes a real one, in a real folder.
func prepare(L *lua.LState, mode string) (_ lua.LValue, done func()) {
	written, _ := vm.Arg(L, 1).(lua.LString)
	path, reads := string(written), strings.HasPrefix(mode, "r")
	check := func(err error) {
		if err != nil {
			vm.Raise(L, "cannot open the packed file %s: %v", path, err)
		}
	}
	_, info := uncovered(path)
	isPacked := info != nil && !info.IsDir()
	if Has(filepath.Dir(path)) && (!reads || isPacked && strings.Contains(mode, "+")) {
		_ = os.MkdirAll(filepath.Dir(path), 0o777) // opening will say what is wrong
	}
	if !isPacked || strings.HasPrefix(mode, "w") {
		return nil, nil
	}
	data, err := ReadFile(path)
	check(err)
	if !reads || strings.Contains(mode, "+") {
		check(os.WriteFile(path, data, 0o666))
		return nil, nil
	}
	real, done, err := scratchFile(data)
	check(err)
	return lua.LString(real), done
}
