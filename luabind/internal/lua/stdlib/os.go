package stdlib

import (
	"os"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

var osLibrary = &vm.Library{Name: "os", Functions: vm.Functions{
	"clock": osClock, "date": osDate, "difftime": osDiffTime, "execute": osExecute, "exit": osExit, "getenv": osGetenv,
	"remove": osRemove, "rename": osRename, "setlocale": osSetLocale, "time": osTime, "tmpname": osTmpName,
}}

func osClock(L *lua.LState) int {
	used, err := processorTime()
	if err != nil {
		vm.Raise(L, "cannot read the processor time: %v", err)
	}
	return pushFloat(L, used.Seconds())
}

func osExit(L *lua.LState) int {
	status := 0
	if success, ok := vm.Arg(L, 1).(lua.LBool); !ok {
		status = int(optInteger(L, 1, 0))
	} else if !success {
		status = 1
	}
	options := stateOf(L).options
	if options.Flush(); options.Exit == nil {
		os.Exit(status)
	}
	options.Exit(L, status)
	return 0
}

func osGetenv(L *lua.LState) int {
	if value, ok := os.LookupEnv(vm.CheckString(L, 1)); ok {
		return push(L, lua.LString(value))
	}
	return push(L, lua.LNil)
}

func osRemove(L *lua.LState) int {
	path := vm.CheckString(L, 1)
	if err := os.Remove(path); err != nil {
		return pushError(L, path, err)
	}
	return push(L, lua.LTrue)
}

func osRename(L *lua.LState) int {
	return pushOutcome(L, lua.LTrue, os.Rename(vm.CheckString(L, 1), vm.CheckString(L, 2)))
}

func osTmpName(L *lua.LState) int {
	handle, err := os.CreateTemp("", "lua_")
	if err == nil {
		err = handle.Close()
	}
	if err != nil {
		vm.Raise(L, "unable to generate a unique filename: %s", describeError(err))
	}
	return push(L, lua.LString(handle.Name()))
}

// osSetLocale knows only the C locale.
func osSetLocale(L *lua.LState) int {
	locale := optString(L, 1, "")
	if vm.Arg(L, 2) != lua.LNil {
		checkOption(L, 2, "all", "collate", "ctype", "monetary", "numeric", "time")
	}
	if locale == "" || locale == "C" || locale == "POSIX" {
		return push(L, lua.LString("C"))
	}
	return push(L, lua.LNil)
}
