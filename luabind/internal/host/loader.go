package host

import (
	"log/slog"
	"path/filepath"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host/code"
	"luanet/luabind/internal/host/packed"
	"luanet/luabind/internal/lua/stdlib"
	"luanet/luabind/internal/lua/vm"
)

// A project's own lualoader starts each service as it does in skynet: it gets the command line, and the
// settings in the LUA_* globals. It expects to find skynet's services and stock loader on disk, so the
// loadfile that it sees gives luanet's in their place.

// ownLoader returns the path of the project's loader, or "" if luanet is to load services itself.
func (n *Node) ownLoader() string {
	path := n.setting("lualoader")
	if path == "" || code.IsStockLoader(path) {
		return ""
	}
	if _, err := packed.Stat(path); err != nil {
		n.Code.LogOnce(slog.LevelWarn, path, func() string { return "the setting lualoader is ignored: " + err.Error() })
		return ""
	}
	return path
}

func (s *Service) commandLine() string {
	return strings.Join(append([]string{s.Name()}, s.launch.args...), " ")
}

func (s *Service) runLoader(L *lua.LState, loader string, main mainFile, args []lua.LValue) {
	n, globals := s.node, s.rt.Globals
	for name, key := range map[string]string{"LUA_SERVICE": "luaservice", "LUA_PATH": "lua_path", "LUA_CPATH": "lua_cpath"} {
		vm.SetString(globals, name, lua.LString(n.setting(key)))
	}
	if main.Path != "" && !main.byName {
		vm.SetString(globals, "LUA_SERVICE", lua.LString(main.Path))
	}
	preload := n.setting("preload")
	if preload != "" {
		vm.SetString(globals, "LUA_PRELOAD", lua.LString(preload))
	}
	vm.SetString(globals, "loadfile", s.loadersLoadFile(vm.GetString(globals, "loadfile"), main, args))

	vm.Return(L, s.mustLoad(loader).Proto.Instantiate(globals), lua.LString(s.commandLine()))
	if !code.IsBuiltIn(main.Path) {
		vm.Call(L, 1, 0)
	} else if err := vm.PCall(L, 1, 0, nil); err != nil && s.Path() != "" {
		vm.Throw(err.Value)
	} else if err != nil {
		// A loader that reads files by itself cannot find a built-in one.
		if _, err := packed.Stat(preload); err != nil {
			preload = ""
		}
		vm.Call(L, s.pushMain(L, main, preload, args), 0)
	}
}

func (s *Service) loadersLoadFile(plain lua.LValue, main mainFile, args []lua.LValue) lua.LValue {
	return vm.Function("loadfile", func(L *lua.LState) int {
		path, _ := vm.ToString(vm.Arg(L, 1))
		switch {
		case s.Path() != "" || path == "":
		case code.IsStockLoader(path):
			return vm.Return(L, s.stockLoader(main, args))
		case main.isAt(path, s.Name()):
			if file, err := s.load(main.Path); err == nil {
				if s.adopt(file); L.GetTop() < 3 || vm.Arg(L, 3) == s.rt.Globals {
					return vm.Return(L, s.instantiate(s.Name(), file))
				}
			}
			vm.Args(L)[0] = lua.LString(main.Path)
		}
		count := L.GetTop()
		vm.Return(L, append([]lua.LValue{plain}, vm.Args(L)...)...)
		vm.Call(L, count, lua.MultRet)
		return L.GetTop() - count
	})
}

// isAt reports whether path is the file, or the one in skynet's tree that it replaces.
func (main mainFile) isAt(path, name string) bool {
	return main.Path != "" && (code.KeyOf(path) == code.KeyOf(main.Path) || filepath.Base(path) == name+".lua" && code.InSkynetTree(path))
}

// stockLoader stands in for skynet's loader, which a project's may hand over to after it has changed the globals.
func (s *Service) stockLoader(main mainFile, args []lua.LValue) lua.LValue {
	take := func(global string) string {
		value, _ := vm.ToString(vm.GetString(s.rt.Globals, global))
		vm.SetString(s.rt.Globals, global, lua.LNil)
		return value
	}
	return vm.Function("loader", func(L *lua.LState) int {
		vm.SetString(stdlib.Package(s.rt), "path", lua.LString(take("LUA_PATH")))
		vm.SetString(stdlib.Package(s.rt), "cpath", lua.LString(take("LUA_CPATH")))
		line, name := strings.Fields(vm.CheckString(L, 1)), s.Name()
		// A script's arguments may have spaces in them, so the line counts only if the loader changed it.
		if vm.CheckString(L, 1) != s.commandLine() && len(line) > 0 {
			name, args = line[0], nil
			for _, word := range line[1:] {
				args = append(args, lua.LString(word))
			}
		}
		if templates := take("LUA_SERVICE"); templates != main.Path {
			main.Finding, main.tried = s.node.Code.FindService(templates, name)
		}
		vm.Call(L, s.pushMain(L, main, take("LUA_PRELOAD"), args), 0)
		return 0
	})
}
