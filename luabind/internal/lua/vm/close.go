package vm

import lua "github.com/yuin/gopher-lua"

// What ends with a variable's scope: its upvalue, and the value of one that is marked <close>.

// place returns where the variable is now.
func (u *upvalue) place() *lua.LValue {
	if u.reg == nil {
		return &u.value
	}
	return &u.reg.array[u.index]
}

// capture returns the upvalue for a place on the stack.
func (s *stack) capture(index int) *lua.Upvalue {
	link := &s.open
	for *link != nil && (*link).index > index {
		link = &(*link).next
	}
	if *link == nil || (*link).index < index {
		*link = &upvalue{next: *link, reg: &s.registry, index: index}
	}
	return (*link).lua()
}

func (s *stack) closeUpvalues(from int) {
	for u := s.open; u != nil && u.index >= from; u = s.open {
		u.value, s.open = orNil(s.array[u.index]), u.next
		u.reg, u.next = nil, nil
		s.rt.Wrote(u.value)
	}
}

// A smallClosure has its few upvalues in the same allocation.
type smallClosure struct {
	lua.LFunction
	upvalues [3]*lua.Upvalue
}

const closureBytes = 128

// closure makes a function of a child of the running one. Env is handed down for the sake of an Anchor.
func (rt *Runtime) closure(child int32) (fn *lua.LFunction) {
	f := rt.stack.frame
	p := ProtoOf(f.Fn.Proto).Children[child]
	if count := len(p.Captures); count <= len(smallClosure{}.upvalues) {
		small := &smallClosure{}
		fn, small.Upvalues = &small.LFunction, small.upvalues[:count]
	} else {
		fn = &lua.LFunction{Upvalues: make([]*lua.Upvalue, count)}
	}
	fn.Proto, fn.Env = &p.FunctionProto, f.Fn.Env
	for i, from := range p.Captures {
		if from.IsLocal {
			fn.Upvalues[i] = rt.stack.capture(f.base + int(from.Index))
		} else {
			fn.Upvalues[i] = f.Fn.Upvalues[from.Index]
		}
	}
	rt.Charged += closureBytes
	return fn
}

func (s *stack) markToClose(at int, name string) {
	if value := s.array[at]; !isFalse(value) {
		if L := &s.rt.state; isNil(Metafield(L, value, "__close")) {
			Raise(L, "variable '%s' got a non-closable value", name)
		}
		s.closing = append(s.closing, at)
	}
}

func (s *stack) mustClose(from int) bool {
	return len(s.closing) > 0 && s.closing[len(s.closing)-1] >= from
}

// pushClose takes the newest variable off the list and pushes the call that closes it.
func (s *stack) pushClose(cause lua.LValue) {
	last := len(s.closing) - 1
	value := s.array[s.closing[last]]
	s.closing = s.closing[:last]
	s.push(Metafield(&s.rt.state, value, "__close"), value, cause)
}

func (s *stack) closeFrom(from int) {
	for s.closeUpvalues(from); s.mustClose(from); {
		s.pushClose(lua.LNil)
		Call(&s.rt.state, 2, 0)
	}
}
