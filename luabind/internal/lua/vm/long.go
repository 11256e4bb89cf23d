package vm

import (
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// A library call on a long string must not hold up others, nor outrun its own service's limits.
//
// Go cannot preempt a copy, and its collector stops all goroutines until the last has stopped. So one
// copy of 200 MB freezes the whole node, and long strings are copied in pieces, with a poll after each.

// longText is the most bytes that are copied in one piece.
const longText = 256 << 10

// A Limiter is a Host with a memory limit.
type Limiter interface {
	// Afford raises if one value of that size is more than the runtime may hold.
	Afford(L *lua.LState, bytes int)
}

// Afford raises if the runtime could not hold a result of that size. It is for before the allocation.
func Afford(L *lua.LState, bytes int) {
	if limiter, ok := RuntimeOf(L).Host.(Limiter); ok {
		limiter.Afford(L, bytes)
	}
}

// Scanned brings the next poll forward after a call that has read that many bytes.
func Scanned(L *lua.LState, bytes int) {
	const bytesPerFuel = 256
	RuntimeOf(L).fuel -= bytes / bytesPerFuel
}

// PollSoon has the loop poll at its next call or backward jump.
func (rt *Runtime) PollSoon() { rt.fuel = 0 }

// NewText returns empty room for a string of that size. It may raise.
func NewText(L *lua.LState, size int) []byte {
	if size > longText {
		CheckSize(L, size)
		Afford(L, size)
	}
	return make([]byte, 0, size)
}

// AppendText is append for a string that is being built. It may raise.
func AppendText(L *lua.LState, text []byte, more string) []byte {
	if len(text)+len(more) <= longText {
		return append(text, more...)
	}
	return appendLong(L, text, more)
}

func appendLong(L *lua.LState, text []byte, more string) []byte {
	size := len(text) + len(more)
	CheckSize(L, size)
	if size > cap(text) {
		Afford(L, size)
		text = appendPieces(L, make([]byte, 0, max(size, min(cap(text)*3/2, MaxString))), Bytes(text))
	}
	return appendPieces(L, text, more)
}

func appendPieces(L *lua.LState, text []byte, more string) []byte {
	for ; len(more) > longText; more = more[longText:] {
		text = append(text, more[:longText]...)
		Poll(L)
	}
	Scanned(L, len(more))
	return append(text, more...)
}

// CopyText returns the bytes of a string, for the caller to change. It may raise.
func CopyText(L *lua.LState, text string) []byte { return AppendText(L, NewText(L, len(text)), text) }

// CloneText is strings.Clone. It may raise.
func CloneText(L *lua.LState, text string) string {
	if len(text) <= longText {
		return strings.Clone(text)
	}
	return Bytes(CopyText(L, text))
}
