// Package code finds a node's Lua files, and keeps them compiled for all its services to share.
package code

import (
	"io/fs"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host/listener"
	"luanet/luabind/internal/host/packed"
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
func (f *File) BuiltIn() bool { return IsBuiltIn(f.Path) }

// IsBuiltIn reports whether a path names a file that is embedded in the binary.
func IsBuiltIn(path string) bool { return strings.HasPrefix(path, builtInPrefix) }

// A Cache holds a node's compiled files. Any goroutine may use it, once its fields are set.
type Cache struct {
	// Lualib and Services hold the built-in Lua files, and Modules open the ones written in Go.
	Lualib, Services fs.FS
	Modules          map[string]lua.LGFunction
	// Overrides are the Modules that take the place of a built-in Lua file of their name.
	Overrides map[string]bool
	// ServicePath and ModulePath are the luaservice and lua_path settings.
	ServicePath, ModulePath string
	// Log is told of the project's files that are passed over.
	Log func(level slog.Level, text string)
	// Compile, unless nil, sets the Proto of each source file that is not built in.
	Compile func(file *File) error
	// OnRead is told of each such file before it is compiled, and OnCompiled if that went well.
	OnRead, OnCompiled listener.List[func(file *File)]

	files sync.Map // Key to func() (*File, error)
	found sync.Map // search to path
	told  sync.Map // the subjects of LogOnce

	surveyed sync.Once
}

// KeyOf returns the Key of the file at path.
func KeyOf(path string) string {
	switch {
	case IsBuiltIn(path):
		return path
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	}
	return filepath.Join(workingFolder().name, path)
}

// ReadSource returns a file as it is now, not yet compiled.
func (c *Cache) ReadSource(path string) (*File, error) {
	source, err := c.source(path)
	return &File{Path: path, Key: KeyOf(path), Source: source}, err
}

// Read compiles a file as it is now, and leaves the cache alone.
func (c *Cache) Read(path string) (*File, error) {
	file, err := c.ReadSource(path)
	if err != nil {
		return nil, err
	}
	if file.BuiltIn() || stdlib.IsBinary(file.Source) {
		err = compilePlainly(file)
	} else {
		err = c.compileOwn(file)
	}
	if err != nil {
		return nil, err
	}
	return file, nil
}

func compilePlainly(file *File) (err error) {
	file.Proto, err = stdlib.CompileChunk(file.Source, "@"+file.Path)
	return err
}

func (c *Cache) compileOwn(file *File) error {
	for _, read := range c.OnRead.All() {
		read(file)
	}
	compile := c.Compile
	if compile == nil {
		compile = compilePlainly
	}
	if err := compile(file); err != nil {
		return err
	}
	for _, compiled := range c.OnCompiled.All() {
		compiled(file)
	}
	return nil
}

func (c *Cache) source(path string) (string, error) {
	embedded, builtIn := strings.CutPrefix(path, builtInPrefix)
	if !builtIn {
		return packed.ReadChunk(path)
	}
	folder, name, _ := strings.Cut(embedded, "/")
	data, err := fs.ReadFile(c.embedded(folder), name)
	return string(data), err
}

func (c *Cache) embedded(folder string) fs.FS {
	if folder == serviceFolder {
		return c.Services
	}
	return c.Lualib
}

// Load returns the cached version of a file, and compiles it if there is none.
func (c *Cache) Load(path string) (*File, error) {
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
func (c *Cache) Cached(path string) *File {
	if entry, cached := c.files.Load(KeyOf(path)); cached {
		file, _ := entry.(func() (*File, error))()
		return file
	}
	return nil
}

// Replace makes file the version that is loaded from now on.
func (c *Cache) Replace(file *File) {
	c.files.Store(file.Key, func() (*File, error) { return file, nil })
}

// Clear makes every file be looked for and read again.
func (c *Cache) Clear() {
	c.files.Clear()
	c.found.Clear()
}
