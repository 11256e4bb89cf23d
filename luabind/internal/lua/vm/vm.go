// Package vm runs Lua 5.4 inside a gopher-lua state.
//
// # What is whose
//
// A Runtime is one lua.LState, and its values are gopher-lua's: strings, floats (LNumber), functions,
// upvalues, userdata, and tables that keep their items in an LTable's array and maps. Go functions take
// their arguments from the state's stack. The loop that runs the code is ours, because gopher-lua's is
// Lua 5.1's, and so are the two values that it lacks: Int and Thread.
//
// # The loop
//
// loop.go is one switch over decoded instructions. It holds the usual case of each, and leaves all else to rare.go. A call of a Lua function or a metamethod
// pushes a Frame and goes round the same loop. Calls and backward jumps burn fuel, and when that runs out
// the host may interrupt or take a sample. Hooks, coverage and the debugger see each step through watch.go.
//
// # Waiting
//
// A thread is its registers and frames, so it can stop at any instruction. A Go function lets it stop too
// by ending with SuspendThen, CallThen or Resume, which leave the rest of its work in its frame; pcall is
// such a function. One that must keep its Go stack, as table.sort does, uses Call or Suspend instead. Only
// then does a waiting thread hold a goroutine (switch.go). Errors are Go panics (protect.go).
//
// # Writing a Go function
//
//   - Tables go through this package (NewTable, Get, Set, RawLen, Next ...), never through LTable's
//     methods, and a table that gopher-lua made must not reach Lua code.
//   - Calls go through Call and PCall, errors through Raise and Throw. Of LState's methods, use only
//     those of the stack: Get, GetTop, SetTop, Push, Pop, Insert, Remove and Replace.
//   - An integer is an Int, made with Integer. An LNumber is always a float.
//   - The sweep sees only the Lua stack, upvalues and a Referrer's references. A value that is held
//     across a callback or a wait must be in one of those.
//   - Functions are shared by all services; tables never are, other than views.
package vm
