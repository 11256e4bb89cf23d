// Package lfs is the module lfs, with the API of LuaFileSystem 1.8.
package lfs

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host/packed"
	"luanet/luabind/internal/lua/stdlib"
	"luanet/luabind/internal/lua/vm"
)

var library = vm.Library{
	Name: "lfs",
	Functions: vm.Functions{
		"attributes": attributes, "symlinkattributes": linkAttributes, "dir": openDirectory,
		"currentdir": currentDirectory, "chdir": onPath(os.Chdir), "rmdir": onPath(syscall.Rmdir),
		"mkdir": onPath(makeDirectory),
		"link":  link, "touch": touch, "setmode": setMode, "lock": lock, "unlock": unlock, "lock_dir": lockDirectory,
	},
	Constants: map[string]lua.LValue{"_VERSION": lua.LString("LuaFileSystem 1.8.0")},
}

// Open pushes lfs, and like the original makes it a global too.
func Open(L *lua.LState) int {
	module := library.New()
	vm.SetString(vm.RuntimeOf(L).Globals, "lfs", module)
	return vm.Return(L, module)
}

func pushOutcome(L *lua.LState, err error) int {
	if err != nil {
		return stdlib.PushError(L, "", err)
	}
	return vm.Return(L, lua.LTrue)
}

func onPath(action func(path string) error) lua.LGFunction {
	return func(L *lua.LState) int { return pushOutcome(L, action(vm.CheckString(L, 1))) }
}

func currentDirectory(L *lua.LState) int {
	path, err := syscall.Getwd() // os.Getwd would trust $PWD
	if err != nil {
		return pushOutcome(L, err)
	}
	return vm.Return(L, lua.LString(path))
}

func link(L *lua.LState) int {
	create := os.Link
	if lua.LVAsBool(vm.Arg(L, 3)) {
		create = os.Symlink
	}
	return pushOutcome(L, create(vm.CheckString(L, 1), vm.CheckString(L, 2)))
}

func checkTime(L *lua.LState, n int) time.Time { return time.Unix(int64(vm.CheckFloat(L, n)), 0) }

func touch(L *lua.LState) int {
	accessed := vm.Opt(L, 2, checkTime, time.Now())
	return pushOutcome(L, os.Chtimes(vm.CheckString(L, 1), accessed, vm.Opt(L, 3, checkTime, accessed)))
}

// setMode changes nothing, since Go has no text mode.
func setMode(L *lua.LState) int {
	stdlib.CheckFile(L)
	if mode := vm.CheckString(L, 2); mode != "binary" && mode != "text" {
		vm.ArgError(L, 2, "invalid option '%s'", mode)
	}
	return vm.Return(L, lua.LTrue, lua.LString("binary"))
}

func lock(L *lua.LState) int {
	mode := vm.CheckString(L, 2)
	if mode == "" || mode[0] != 'r' && mode[0] != 'w' && mode[0] != 'u' {
		vm.Raise(L, "lock: invalid mode '%s'", mode)
	}
	return setLock(L, mode[0], 3)
}

func unlock(L *lua.LState) int { return setLock(L, 'u', 2) }

// setLock takes the start and the length from argument n on.
func setLock(L *lua.LState, mode byte, n int) int {
	file := stdlib.CheckFile(L)
	if file == nil {
		return pushOutcome(L, syscall.EBADF)
	}
	return pushOutcome(L, lockRange(file, mode, vm.Opt(L, n, vm.CheckInteger, 0), vm.Opt(L, n+1, vm.CheckInteger, 0)))
}

// A directoryLock is a symbolic link, since making one fails if it exists.
type directoryLock struct{ path string }

var lockClass = vm.Class{
	Name: "lock metatable", Methods: vm.Functions{"free": freeLock}, Metamethods: vm.Functions{"__gc": freeLock},
}

func lockDirectory(L *lua.LState) int {
	path, err := filepath.Abs(filepath.Join(vm.CheckString(L, 1), "lockfile.lfs"))
	if err == nil {
		err = os.Symlink("lock", path)
	}
	if err != nil {
		return pushOutcome(L, err)
	}
	return vm.Return(L, lockClass.New(L, &directoryLock{path}))
}

func freeLock(L *lua.LState) int {
	held := vm.CheckObject[*directoryLock](L, 1, "lock")
	if held.path == "" {
		return 0
	}
	path := held.path
	held.path = ""
	return pushOutcome(L, os.Remove(path))
}

func makeDirectory(path string) error {
	if parent := filepath.Dir(filepath.Clean(path)); packed.Has(parent) {
		_ = os.MkdirAll(parent, 0o775) // Mkdir will say what is wrong
	}
	return os.Mkdir(path, 0o775)
}

// A directory gives "." and ".." first, which Go leaves out.
type directory struct {
	file    *os.File // nil for a folder that is only packed
	closed  bool
	pending []string
}

const namesPerRead = 256

var directoryClass = vm.Class{
	Name:        "directory metatable",
	Methods:     vm.Functions{"next": nextEntry, "close": closeDirectory},
	Metamethods: vm.Functions{"__gc": closeDirectory, "__close": closeDirectory},
}

var iterator = vm.Function("lfs.dir", nextEntry)

func openDirectory(L *lua.LState) int {
	path := vm.CheckString(L, 1)
	// Opening a pipe would wait for a writer.
	info, err := packed.Stat(path)
	if err == nil && !info.IsDir() {
		err = syscall.ENOTDIR
	}
	var file *os.File
	if err == nil && !packed.Has(path) {
		file, err = os.Open(path)
	}
	if err != nil {
		vm.Raise(L, "cannot open %s: %s", path, stdlib.DescribeError(err))
	}
	object := directoryClass.New(L, &directory{file: file, pending: append([]string{".", ".."}, packed.Names(path)...)})
	return vm.Return(L, iterator, object, lua.LNil, object)
}

func nextEntry(L *lua.LState) int {
	d := vm.CheckObject[*directory](L, 1, "directory")
	if d.closed {
		vm.ArgError(L, 1, "closed directory")
	}
	if len(d.pending) == 0 && d.file == nil {
		return closeDirectory(L)
	} else if len(d.pending) == 0 {
		var err error
		if d.pending, err = d.file.Readdirnames(namesPerRead); errors.Is(err, io.EOF) {
			return closeDirectory(L)
		} else if err != nil {
			vm.Raise(L, "cannot read %s: %s", d.file.Name(), stdlib.DescribeError(err))
		}
	}
	name := d.pending[0]
	d.pending = d.pending[1:]
	return vm.Return(L, lua.LString(name))
}

func closeDirectory(L *lua.LState) int {
	d := vm.CheckObject[*directory](L, 1, "directory")
	if d.closed = true; d.file != nil {
		_ = d.file.Close() // it was only read
		d.file = nil
	}
	return 0
}
