package lfs

import (
	"archive/zip"
	"io/fs"
	"os"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host/packed"
	"luanet/luabind/internal/lua/stdlib"
	"luanet/luabind/internal/lua/vm"
)

// details are what fs.FileInfo leaves to each system.
type details struct {
	device, inode, links, user, group, specialDevice int64
	accessed, changed, blocks, blockSize             int64
}

var attributeShape = vm.NewShape(
	"mode", "permissions", "size", "modification", "access", "change", "dev", "ino", "nlink", "uid", "gid", "rdev", "blocks", "blksize",
)

var modeNames = map[fs.FileMode]string{
	0: "file", fs.ModeDir: "directory", fs.ModeSymlink: "link", fs.ModeSocket: "socket", fs.ModeNamedPipe: "named pipe",
	fs.ModeDevice | fs.ModeCharDevice: "char device", fs.ModeDevice: "block device",
}

func describe(info fs.FileInfo) *lua.LTable {
	mode, known := modeNames[info.Mode().Type()]
	if !known {
		mode = "other"
	}
	d := details{links: 1}
	if _, isPacked := info.Sys().(*zip.FileHeader); !isPacked && info.Sys() != nil {
		d = detailsOf(info)
	}
	values := []lua.LValue{lua.LString(mode), lua.LString(info.Mode().Perm().String()[1:])}
	for _, number := range []int64{
		info.Size(), info.ModTime().Unix(), d.accessed, d.changed, d.device, d.inode, d.links, d.user, d.group, d.specialDevice, d.blocks, d.blockSize,
	} {
		values = append(values, vm.Integer(number))
	}
	return attributeShape.New(values...)
}

func attributes(L *lua.LState) int { return pushAttributes(L, packed.Stat) }

func linkAttributes(L *lua.LState) int {
	if vm.Arg(L, 2) != lua.LString("target") {
		return pushAttributes(L, packed.Lstat)
	}
	target, err := os.Readlink(vm.CheckString(L, 1))
	if err != nil {
		return stdlib.PushError(L, "could not obtain link target", err)
	}
	return vm.Return(L, lua.LString(target))
}

// pushAttributes returns the one that argument 2 names, or else all, in argument 2 if that is a table.
func pushAttributes(L *lua.LState, stat func(string) (fs.FileInfo, error)) int {
	path := vm.CheckString(L, 1)
	info, err := stat(path)
	if err != nil {
		return stdlib.PushError(L, "cannot obtain information from file '"+path+"'", err)
	}
	all := describe(info)
	if info.Mode().Type() == fs.ModeSymlink {
		if target, err := os.Readlink(path); err == nil {
			vm.SetString(all, "target", lua.LString(target))
		}
	}
	switch request := vm.Arg(L, 2).(type) {
	case lua.LString:
		if vm.Get(all, request) == lua.LNil {
			vm.Raise(L, "invalid attribute name '%s'", string(request))
		}
		return vm.Return(L, vm.Get(all, request))
	case *lua.LTable:
		vm.ForEach(all, func(name, value lua.LValue) { vm.Set(request, name, value) })
		all = request
	}
	return vm.Return(L, all)
}
