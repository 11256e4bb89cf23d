package host

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/stdlib"
	"luanet/luabind/internal/lua/vm"
)

// A project's own file wins over a built-in one, and that over a copy in skynet's tree.

const (
	serviceFolder = "service"
	lualibFolder  = "lualib"
	// nativePath stands for a module that is written in Go.
	nativePath = builtInPrefix + "native"
)

// shortNames are what modules were called before skynet 1.0.
var shortNames = map[string]string{
	"cluster": "skynet.cluster", "crypt": "skynet.crypt", "datacenter": "skynet.datacenter", "dns": "skynet.dns",
	"memory": "skynet.memory", "mongo": "skynet.db.mongo", "multicast": "skynet.multicast", "mysql": "skynet.db.mysql",
	"netpack": "skynet.netpack", "profile": "skynet.profile", "redis": "skynet.db.redis", "sharedata": "skynet.sharedata",
	"sharemap": "skynet.sharemap", "snax": "skynet.snax", "socket": "skynet.socket", "socketchannel": "skynet.socketchannel",
	"socketdriver": "skynet.socketdriver", "stm": "skynet.stm", "mqueue": "skynet.mqueue",
}

type search struct{ folder, templates, name string }

// A finding is a file, and the template that led to it unless it is built in.
type finding struct{ path, template string }

// find remembers only what it found, so a file that is added later is seen.
func (c *Code) find(query search) (found finding, tried []string) {
	if known, ok := c.found.Load(query); ok {
		return known.(finding), nil
	}
	if found, tried = c.look(query); found.path != "" {
		c.found.Store(query, found)
	}
	return found, tried
}

func (c *Code) look(query search) (found finding, tried []string) {
	name := query.name
	if query.folder == lualibFolder {
		name = strings.ReplaceAll(name, ".", "/")
	}
	for template := range strings.SplitSeq(query.templates, ";") {
		path := strings.ReplaceAll(template, "?", name)
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			if template != "" {
				tried = append(tried, "no file '"+path+"'")
			}
		} else if !inSkynetTree(template) {
			return finding{path, template}, nil
		} else if found.path == "" {
			found = finding{path, template}
		}
	}
	if _, err := fs.Stat(c.embedded(query.folder), name+".lua"); err == nil {
		return finding{path: builtInPrefix + query.folder + "/" + name + ".lua"}, nil
	}
	if query.folder == lualibFolder && (c.native(query.name) != nil || shortNames[query.name] != "") {
		return finding{path: nativePath}, nil
	}
	return found, tried
}

// inSkynetTree reports whether a template leads into the lualib or service folder of a copy of skynet.
func inSkynetTree(template string) bool {
	prefix, _, _ := strings.Cut(template, "?")
	folder, _ := filepath.Abs(filepath.Dir(prefix + "x"))
	if filepath.Base(folder) == "compat10" {
		folder = filepath.Dir(folder)
	}
	if base := filepath.Base(folder); base != lualibFolder && base != serviceFolder {
		return false
	}
	_, err := os.Stat(filepath.Join(folder, "..", lualibFolder, "loader.lua"))
	return err == nil
}

func (c *Code) native(name string) lua.LGFunction {
	if open := c.options.Modules[name]; open != nil {
		return open
	}
	return hostModules[name]
}

// FindService returns the path of the file that skynet.newservice(name) runs, or "".
func (n *Node) FindService(name string) string {
	found, _ := n.Code.find(search{serviceFolder, n.setting("luaservice"), name})
	return found.path
}

// FindModule returns the path of the file that require(name) loads along lua_path, or "".
func (n *Node) FindModule(name string) string {
	found, _ := n.Code.find(search{lualibFolder, n.setting("lua_path"), name})
	return found.path
}

// findChunk loads the service's file, and sets the globals that say where it is.
func (s *Service) findChunk(L *lua.LState) *File {
	n := s.node
	found := finding{path: n.options.Script}
	if !s.launch.isStart || found.path == "" {
		name, tried := s.Name(), []string(nil)
		if substitute := n.options.Hooks.Substitute; substitute != nil {
			name = substitute(name)
		}
		if found, tried = n.Code.find(search{serviceFolder, n.setting("luaservice"), name}); found.path == "" {
			vm.Throw(lua.LString("service '" + s.Name() + "' not found:\n\t" + strings.Join(tried, "\n\t")))
		}
	}
	folder, _ := filepath.Split(found.path)
	vm.SetString(s.rt.Globals, "SERVICE_NAME", lua.LString(s.Name()))
	vm.SetString(s.rt.Globals, "SERVICE_PATH", lua.LString(folder))
	// A service that is a folder, as under "?/main.lua", finds its modules there.
	if found.template != "" && !strings.Contains(filepath.Base(found.template), "?") {
		vm.SetString(stdlib.Package(s.rt), "path", lua.LString(folder+"?.lua;"+s.packagePath(L)))
	}
	return s.mustLoad(found.path)
}

func (s *Service) packagePath(L *lua.LState) string {
	templates, ok := vm.GetString(stdlib.Package(s.rt), "path").(lua.LString)
	if !ok {
		vm.Raise(L, "'package.path' must be a string")
	}
	return string(templates)
}

// searchModule is package.searchers[2].
func searchModule(L *lua.LState) int {
	s, name := Of(L), vm.CheckString(L, 1)
	code := s.node.Code
	found, tried := code.find(search{lualibFolder, s.packagePath(L), name})
	switch found.path {
	case "":
		return vm.Return(L, lua.LString(strings.Join(tried, "\n\t")))
	case nativePath:
		open := code.native(name)
		if open == nil {
			open = func(L *lua.LState) int {
				return vm.Return(L, vm.Apply(L, vm.GetString(s.rt.Globals, "require"), lua.LString(shortNames[name])))
			}
		}
		return vm.Return(L, vm.Function(name, open), lua.LString(nativePath))
	}
	file, err := s.load(found.path)
	if err != nil {
		vm.Raise(L, "error loading module '%s' from file '%s':\n\t%v", name, found.path, err)
	}
	return vm.Return(L, s.instantiate(name, file), lua.LString(found.path))
}
