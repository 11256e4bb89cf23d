// Package eval reads the state of a running service, and runs an operator's code in it.
package eval

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/host/show"
	"luanet/luabind/internal/lua/vm"
	"luanet/luabind/internal/tool/reload"
)

const (
	timeLimit = 30 * time.Second
	// maxOutputBytes bounds what the code prints, and the text of its values.
	maxOutputBytes = 1 << 20
)

var allowed host.Part[struct{}]

// Allow opens a node to eval and debuggers.
func Allow(node *host.Node) { allowed.Of(node) }

// Allowed reports whether the node was started with the setting debug.
func Allowed(node *host.Node) bool { return allowed.Existing(node) != nil }

// Record logs a use, whatever the log's level.
func Record(node *host.Node, s *host.Service, format string, args ...any) {
	if text := fmt.Sprintf(format, args...); s == nil {
		node.Log(0, node.LoggedLevel(slog.LevelWarn), text)
	} else {
		s.Logf(node.LoggedLevel(slog.LevelWarn), "%s", text)
	}
}

// A Result is what code printed, and then each value that it returned.
type Result struct {
	Output string
	Values []string
}

// Run runs code as a task of the service, between two messages. If ctx ends first, code that
// has not begun never does, and code that is computing is interrupted.
func Run(ctx context.Context, s *host.Service, code string) (Result, error) {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	var (
		claimed atomic.Bool
		task    atomic.Pointer[vm.Thread]
		result  Result
		failure = errors.New("the code did not finish: it was interrupted, or the service ended")
	)
	done, gone := make(chan struct{}), make(chan struct{})
	defer s.Node().Core.Watch(s.Handle(), func() { close(gone) })()
	posted := s.Post(func(s *host.Service) {
		s.Fork(vm.Operator("eval", func(L *lua.LState) int {
			if task.Store(vm.ThreadOf(L)); claimed.CompareAndSwap(false, true) {
				defer close(done)
				failure = result.fill(L, code)
			}
			return 0
		}))
	})
	if !posted {
		return Result{}, fmt.Errorf("service %s is gone, or its mailbox is full", s)
	}
	select {
	case <-done:
		return result, failure
	case <-gone:
		return Result{}, fmt.Errorf("service %s ended before the code returned", s)
	case <-ctx.Done():
	}
	if claimed.CompareAndSwap(false, true) {
		return Result{}, fmt.Errorf("service %s was busy for %s, so the code was not run", s, timeLimit)
	}
	s.Peek(func(*lua.LState) {
		for thread := s.Runtime().Current(); thread != nil; thread = thread.Parent() {
			if thread == task.Load() {
				s.Interrupt()
			}
		}
	})
	return Result{}, fmt.Errorf("the code did not return in %s: if it computes it is interrupted, and if it waits it goes on", timeLimit)
}

func (r *Result) fill(L *lua.LState, code string) error {
	s, output, listening := host.Of(L), []byte(nil), true
	defer func() { r.Output, listening = string(output), false }()
	print := vm.Function("print", func(L *lua.LState) int {
		if !listening { // a function that the code left behind
			vm.Apply(L, vm.GetString(s.Runtime().Globals, "print"), slices.Clone(vm.Args(L))...)
		} else if len(output) < maxOutputBytes {
			if output = append(output, printed(L)...); len(output) >= maxOutputBytes {
				output = append(output[:maxOutputBytes], "... (the rest is left out)\n"...)
			}
		}
		return 0
	})
	scope := append(Scope{{Name: "print", Cell: vm.NewUpvalue(print)}}, ScopeOf(reload.ServiceLocals(s))...)
	fn, err := scope.Compile(s.Runtime(), code)
	if err != nil {
		return err
	}
	L.Push(vm.Operator("eval", func(L *lua.LState) int {
		L.Push(fn)
		vm.Call(L, 0, vm.AllValues)
		for i, size := 1, 0; i <= L.GetTop(); i++ {
			if size >= maxOutputBytes {
				r.Values = append(r.Values, fmt.Sprintf("... %d more", L.GetTop()-i+1))
				break
			}
			r.Values = append(r.Values, show.Page.Text(L, L.Get(i)))
			size += len(r.Values[i-1])
		}
		return 0
	}))
	if raised := vm.PCall(L, 0, 0, nil); raised != nil {
		return errors.New(show.Page.Word(nil, raised.Value))
	}
	return nil
}

func printed(L *lua.LState) string {
	words := make([]string, L.GetTop())
	for i := range words {
		words[i] = show.Page.Word(L, L.Get(i+1))
	}
	return strings.Join(words, "\t") + "\n"
}
