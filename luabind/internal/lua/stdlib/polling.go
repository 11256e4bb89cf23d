package stdlib

import (
	"context"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// These serve the modules whose programs poll in a loop of their own.

// Sleep keeps the service busy for a time, as C's sleep does, but lets others go on.
func Sleep(L *lua.LState, delay time.Duration) {
	vm.Blocking(L, func(ctx context.Context) {
		select {
		case <-time.After(delay):
		case <-ctx.Done():
		}
	})
}

// TypedLine returns the next line of standard input without its end, if one has come. It never waits.
func TypedLine(L *lua.LState) (line string, typed bool) {
	s := &vm.Local[state](vm.RuntimeOf(L)).options.input
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	default:
		return "", false
	}
	if s.arrival == nil && len(s.line) == 0 && s.err == nil {
		s.arrival = make(chan struct{})
		go s.fetch(s.arrival)
	}
	if s.arrival != nil {
		select {
		case <-s.arrival:
			s.arrival = nil
		default:
			return "", false
		}
	}
	line, s.line = string(s.line), nil
	return strings.TrimRight(line, "\r\n"), line != ""
}
