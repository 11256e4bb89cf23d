package host

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host/code"
	"luanet/luabind/internal/lua/stdlib"
	"luanet/luabind/internal/lua/vm"
)

// The modes of skynet.codecache.
const (
	cacheOn = iota
	cacheOff
	cacheExisting
)

var cacheModes = [...]string{cacheOn: "ON", cacheOff: "OFF", cacheExisting: "EXIST"}

func (s *Service) load(path string) (*code.File, error) {
	cache := s.node.Code
	if s.loading.cacheMode == cacheOn || code.IsBuiltIn(path) {
		return cache.Load(path)
	}
	if file := cache.Cached(path); file != nil && s.loading.cacheMode == cacheExisting {
		return file, nil
	}
	return s.readOwn(path)
}

// readOwn compiles a file for this service alone, toward whose memory it counts.
func (s *Service) readOwn(path string) (*code.File, error) {
	file, err := s.node.Code.Read(path)
	if err == nil {
		s.rt.Charged += int64(file.Proto.Own())
		s.rt.PollSoon()
	}
	return file, err
}

func (s *Service) mustLoad(path string) *code.File {
	file, err := s.load(path)
	if err != nil {
		vm.Throw(lua.LString(err.Error()))
	}
	return file
}

func (s *Service) instantiate(name string, file *code.File) *lua.LFunction {
	chunk := file.Proto.Instantiate(s.rt.Globals)
	for _, loading := range s.node.On.Load.All() {
		loading(s, name, file, chunk)
	}
	return chunk
}

func (s *Service) isPlainProgram() bool { return s.launch.isStart && !s.launch.started }

// loadFile serves loadfile and dofile. A plain program sees files as they are now, as in Lua.
func loadFile(L *lua.LState, path string) (*vm.Proto, error) {
	s := Of(L)
	load := s.load
	if s.isPlainProgram() {
		load = s.readOwn
	}
	file, err := load(path)
	if err != nil {
		return nil, err
	}
	return file.Proto, nil
}

var codeCacheLibrary = &vm.Library{Name: "codecache", Functions: vm.Functions{
	"clear": func(L *lua.LState) int {
		Of(L).node.Code.Clear()
		return 0
	},
	"mode": func(L *lua.LState) int {
		loading := &Of(L).loading
		if vm.Arg(L, 1) == lua.LNil {
			return vm.Return(L, lua.LString(cacheModes[loading.cacheMode]))
		}
		for mode, name := range cacheModes {
			if name == vm.CheckString(L, 1) {
				loading.cacheMode = uint8(mode)
				return 0
			}
		}
		return vm.ArgError(L, 1, "invalid option '%s'", vm.CheckString(L, 1))
	},
}}

// FindService returns the path of the file that skynet.newservice(name) runs, or "".
func (n *Node) FindService(name string) string {
	found, _ := n.Code.FindService(n.setting("luaservice"), name)
	return found.Path
}

// FindModule returns the path of the file that require(name) loads along lua_path, or "".
func (n *Node) FindModule(name string) string {
	found, _ := n.Code.FindModule(n.setting("lua_path"), name)
	return found.Path
}

// A mainFile is the outcome of the search for a service's file.
type mainFile struct {
	code.Finding
	tried []string
	// byName is true unless something other than a search for the service's name chose the file.
	byName bool
}

func (s *Service) findMain() mainFile {
	n := s.node
	if s.launch.isStart && n.options.Script != "" {
		return mainFile{Finding: code.Finding{Path: n.options.Script}}
	}
	name := s.Name()
	for _, substitute := range n.On.Launch.All() {
		name = substitute(name)
	}
	found, tried := n.Code.FindService(n.setting("luaservice"), name)
	return mainFile{found, tried, name == s.Name() && !code.IsBuiltIn(found.Path)}
}

// runMain runs the service's file, through the project's loader if it has one. It ends as vm.CallThen does.
func (s *Service) runMain(L *lua.LState, args []lua.LValue, then lua.LGFunction) int {
	s.node.Code.Survey()
	if loader := s.node.ownLoader(); loader != "" {
		s.runLoader(L, loader, s.findMain(), args)
		return then(L)
	}
	return vm.CallThen(L, s.pushMain(L, s.findMain(), s.node.setting("preload"), args), then)
}

// pushMain does the work of skynet's stock loader, up to the call: it pushes the chunk and args, and counts the latter.
func (s *Service) pushMain(L *lua.LState, main mainFile, preload string, args []lua.LValue) int {
	if main.Path == "" {
		vm.Throw(lua.LString("service '" + s.Name() + "' not found:\n\t" + strings.Join(main.tried, "\n\t")))
	}
	folder, _ := filepath.Split(main.Path)
	vm.SetString(s.rt.Globals, "SERVICE_NAME", lua.LString(s.Name()))
	vm.SetString(s.rt.Globals, "SERVICE_PATH", lua.LString(folder))
	// A service that is a folder, as under "?/main.lua", finds its modules there.
	if main.Template != "" && !strings.Contains(filepath.Base(main.Template), "?") {
		vm.SetString(stdlib.Package(s.rt), "path", lua.LString(folder+"?.lua;"+s.packagePath(L)))
	}
	file := s.mustLoad(main.Path)
	s.adopt(file)
	if preload != "" {
		vm.Apply(L, s.instantiate(preload, s.mustLoad(preload)), append([]lua.LValue{lua.LString(s.Name())}, args...)...)
	}
	L.Push(s.instantiate(s.Name(), file))
	return vm.Return(L, args...)
}

// adopt makes file the service's own.
func (s *Service) adopt(file *code.File) {
	path := file.Path // a copy, which keeps no old version alive
	s.launch.path.Store(&path)
	// On a lone node skynet's bootstrap sets standalone, and insists on being the first to.
	if n := s.node; s.isBootstrap() && n.setting("harbor") == "0" && setsStandalone.MatchString(file.Source) {
		n.envMu.Lock()
		defer n.envMu.Unlock()
		delete(n.env, "standalone")
	}
}

func (s *Service) isBootstrap() bool {
	words := strings.Fields(cmp.Or(s.node.setting("bootstrap"), "snlua bootstrap"))
	return len(words) > 1 && words[1] == s.Name()
}

var setsStandalone = regexp.MustCompile(`setenv\W+standalone\b`)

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
	cache := s.node.Code
	find := cache.FindModule
	if s.isPlainProgram() || s.loading.cacheMode != cacheOn {
		find = cache.LookForModule
	}
	found, tried := find(s.packagePath(L), name)
	switch found.Path {
	case "":
		return vm.Return(L, lua.LString(strings.Join(tried, "\n\t")))
	case code.NativePath:
		open := cache.Modules[name]
		if open == nil {
			open = func(L *lua.LState) int {
				return vm.Return(L, vm.Apply(L, vm.GetString(s.rt.Globals, "require"), lua.LString(code.ShortNames[name])))
			}
		}
		return vm.Return(L, vm.Function(name, open), lua.LString(code.NativePath))
	}
	file, err := s.load(found.Path)
	if err != nil {
		vm.Raise(L, "error loading module '%s' from file '%s':\n\t%v", name, found.Path, err)
	}
	chunk := s.instantiate(name, file)
	if name == code.BuiltInOnly+"skynet.manager" {
		chunk = s.withPrivateSkynet(chunk)
	}
	return vm.Return(L, chunk, lua.LString(found.Path))
}

// withPrivateSkynet keeps what a chunk adds to the skynet module from replacing what the project's copy of it added.
func (s *Service) withPrivateSkynet(chunk *lua.LFunction) *lua.LFunction {
	return vm.Function("require", func(L *lua.LState) int {
		loaded, name := stdlib.Loaded(s.rt), lua.LString("skynet")
		shared := vm.Apply(L, vm.GetString(s.rt.Globals, "require"), name)
		private, inherits := vm.NewTable(0, 0), vm.NewTable(0, 1)
		vm.SetString(inherits, "__index", shared)
		vm.SetMetatable(L, private, inherits)
		vm.SetIndex(L, loaded, name, private)
		defer vm.SetString(loaded, "skynet", shared)
		return vm.Return(L, vm.Apply(L, chunk))
	})
}
