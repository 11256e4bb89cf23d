package vm

import (
	lua "github.com/yuin/gopher-lua"
)

// A Site is a line of a Lua function, or a Go function.
type Site struct {
	Proto *lua.FunctionProto
	Line  int
	Name  string // of a Go function
}

// Glimpse returns up to depth calls of the running thread, innermost first, if that is where no poll
// reaches: in a Go function or a large concatenation. Otherwise it returns nil.
//
// Any goroutine may call it, and the runtime does not wait. So it reads only single words, each of
// which is some value that was once stored there, and trusts no index. A stack that changes meanwhile
// gives nil, or rarely a wrong line, which a sampler can bear.
//
//go:norace
func (rt *Runtime) Glimpse(depth int) (sites []Site) {
	s := rt.stack
	if s == nil {
		return nil
	}
	top := s.frame
	if top == nil {
		return nil
	}
	// A large concatenation empties the fuel before it begins to copy.
	running := top.Fn
	if running == nil || !running.IsG && rt.fuel != 0 {
		return nil
	}
	for f, thread, left := top, s.thread, depth; f != nil && left > 0; left-- {
		switch fn := f.Fn; {
		case fn == nil:
		case !fn.IsG:
			p := ProtoOf(fn.Proto)
			at := p.indexOf(f.at)
			if at < 0 || at >= len(p.Lines) || f == top && p.Code[at].Code != OpConcat {
				return nil
			}
			sites = append(sites, Site{Proto: &p.FunctionProto, Line: int(p.Lines[max(at, 1)])})
		case !goFunctionOf(fn).hidden && goFunctionOf(fn).name != "":
			sites = append(sites, Site{Name: goFunctionOf(fn).name})
		}
		if f = f.Parent; f == nil && thread != nil {
			if thread = thread.parent; thread != nil {
				if outer := thread.stack; outer != nil {
					f = outer.frame
				}
			}
		}
	}
	if rt.stack != s || s.frame != top || top.Fn != running || !running.IsG && rt.fuel != 0 {
		return nil
	}
	return sites
}
