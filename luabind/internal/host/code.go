package host

import (
	"io/fs"
	"path/filepath"
	"strings"
	"sync"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/stdlib"
	"luanet/luabind/internal/lua/vm"
)

// builtInPrefix begins the path of a file that is embedded in the binary.
const builtInPrefix = "luanet:"

// A File is one version of a Lua file. It never changes once it is in the cache.
type File struct {
	// Path is as it was found, and Key is the same for every way to write it.
	Path, Key string
	Source    string
	Proto     *vm.Proto
}

// BuiltIn reports whether the file is embedded in the binary.
func (f *File) BuiltIn() bool { return strings.HasPrefix(f.Path, builtInPrefix) }

// Code is a node's cache of compiled files, which all its services share. Any goroutine may use it.
type Code struct {
	options *Options
	files   sync.Map // Key to func() (*File, error)
	found   sync.Map // search to path
}

func newCode(options *Options) *Code { return &Code{options: options} }

// KeyOf returns the Key of the file at path.
func KeyOf(path string) string {
	if absolute, err := filepath.Abs(path); err == nil && !strings.HasPrefix(path, builtInPrefix) {
		return absolute
	}
	return path
}

// ReadSource returns a file as it is now, not yet compiled.
func (c *Code) ReadSource(path string) (*File, error) {
	source, err := c.source(path)
	return &File{Path: path, Key: KeyOf(path), Source: source}, err
}

// Read compiles a file as it is now, and leaves the cache alone.
func (c *Code) Read(path string) (*File, error) {
	file, err := c.ReadSource(path)
	if err != nil {
		return nil, err
	}
	if compile := c.options.Hooks.Compile; compile != nil && !file.BuiltIn() && !stdlib.IsBinary(file.Source) {
		err = compile(file)
	} else {
		file.Proto, err = stdlib.CompileChunk(file.Source, "@"+path)
	}
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (c *Code) source(path string) (string, error) {
	embedded, builtIn := strings.CutPrefix(path, builtInPrefix)
	if !builtIn {
		return stdlib.ReadChunk(path)
	}
	folder, name, _ := strings.Cut(embedded, "/")
	data, err := fs.ReadFile(c.embedded(folder), name)
	return string(data), err
}

func (c *Code) embedded(folder string) fs.FS {
	if folder == serviceFolder {
		return c.options.Services
	}
	return c.options.Lualib
}

// Load returns the cached version of a file, and compiles it if there is none.
func (c *Code) Load(path string) (*File, error) {
	key := KeyOf(path)
	entry, cached := c.files.Load(key)
	if !cached {
		entry, _ = c.files.LoadOrStore(key, sync.OnceValues(func() (*File, error) { return c.Read(path) }))
	}
	file, err := entry.(func() (*File, error))()
	if err != nil {
		c.files.Delete(key)
	}
	return file, err
}

// Cached returns the cached version of a file, or nil.
func (c *Code) Cached(path string) *File {
	if entry, cached := c.files.Load(KeyOf(path)); cached {
		file, _ := entry.(func() (*File, error))()
		return file
	}
	return nil
}

// Replace makes file the version that is loaded from now on.
func (c *Code) Replace(file *File) {
	c.files.Store(file.Key, func() (*File, error) { return file, nil })
}

// Clear makes every file be looked for and read again.
func (c *Code) Clear() {
	c.files.Clear()
	c.found.Clear()
}

// The modes of skynet.codecache.
const (
	cacheOn = iota
	cacheOff
	cacheExisting
)

var cacheModes = [...]string{cacheOn: "ON", cacheOff: "OFF", cacheExisting: "EXIST"}

func (s *Service) load(path string) (*File, error) {
	code := s.node.Code
	if s.loading.cacheMode == cacheOn || strings.HasPrefix(path, builtInPrefix) {
		return code.Load(path)
	}
	if file := code.Cached(path); file != nil && s.loading.cacheMode == cacheExisting {
		return file, nil
	}
	return code.Read(path)
}

func (s *Service) mustLoad(path string) *File {
	file, err := s.load(path)
	if err != nil {
		vm.Throw(lua.LString(err.Error()))
	}
	return file
}

func (s *Service) instantiate(name string, file *File) *lua.LFunction {
	chunk := file.Proto.Instantiate(s.rt.Globals)
	if hook := s.node.options.Hooks.Load; hook != nil {
		hook(s, name, file, chunk)
	}
	return chunk
}

// loadFile serves loadfile and dofile. A plain program sees files as they are now, as in Lua.
func loadFile(L *lua.LState, path string) (*vm.Proto, error) {
	s := Of(L)
	load := s.load
	if s.launch.isStart && !s.launch.started {
		load = s.node.Code.Read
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
