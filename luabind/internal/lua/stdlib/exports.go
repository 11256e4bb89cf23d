package stdlib

import (
	"os"

	lua "github.com/yuin/gopher-lua"
)

// These let other native modules handle files as the io library does.

// CheckFile returns the system's file behind the open Lua file in argument 1. It is nil for a standard stream.
func CheckFile(L *lua.LState) *os.File {
	return checkFile(L).handle
}

// DescribeError words err as C's strerror does.
func DescribeError(err error) string { return describeError(err) }

// PushError returns nil, a message that begins with subject unless that is empty, and the error's number.
func PushError(L *lua.LState, subject string, err error) int { return pushError(L, subject, err) }

// IsStandardGlobal reports whether every runtime begins with a global of that name.
func IsStandardGlobal(name string) bool {
	return baseLibrary.Functions[name] != nil || baseLibrary.Constants[name] != nil
}
