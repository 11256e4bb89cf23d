package vm

import lua "github.com/yuin/gopher-lua"

const (
	// maxNesting bounds calls from Go into Lua on one thread, and so its Go stack. Lua's bound is 200.
	maxNesting   = 1000
	maxMetaChain = 2000
	// pending is the result of a Go function that has left the rest of its work in its frame.
	pending = -1
)

// begin pushes the frame for a call of the value at a place on the stack, with the arguments up to the top.
func (s *stack) begin(at, results, want int, flags frameFlags) {
	fn, ok := s.array[at].(*lua.LFunction)
	if !ok {
		fn = s.resolveCall(at)
	}
	base, extra := at+1, 0
	if !fn.IsG {
		base, extra = s.placeArguments(ProtoOf(fn.Proto), base)
	}
	f := s.pushFrame()
	if f.Fn, f.base, f.extra = fn, base, int32(extra); fn.IsG {
		f.then = fn.GFunction
	} else {
		f.at = &ProtoOf(fn.Proto).Code[0]
	}
	f.results, f.want, f.flags = int32(results), int16(want), flags
}

// placeArguments makes room for a function's registers, and returns where they begin.
// If it has extra arguments, those stay where they are and its parameters move above them.
func (s *stack) placeArguments(p *Proto, first int) (base, extra int) {
	fixed := int(p.NumParameters)
	if base, extra = first, s.top-first-fixed; extra > 0 && p.IsVarArg != 0 {
		base = s.top
	}
	s.mustHold(base + int(p.NumUsedRegisters))
	switch {
	case extra < 0:
		fillNil(s.array[s.top : first+fixed])
	case base != first:
		for i := range fixed {
			s.array[base+i], s.array[first+i] = s.array[first+i], lua.LNil
		}
		return base, extra
	}
	return base, 0
}

// resolveCall puts __call handlers in front of a value until a function stands there.
func (s *stack) resolveCall(at int) *lua.LFunction {
	L := &s.rt.state
	for range maxMetaChain {
		handler := Metafield(L, s.array[at], "__call")
		if isNil(handler) {
			cannotCall(L, s.array[at])
		}
		s.push(nil)
		copy(s.array[at+1:s.top], s.array[at:])
		s.array[at] = handler
		if fn, ok := handler.(*lua.LFunction); ok {
			return fn
		}
	}
	Raise(L, "'__call' chain too long; possible loop")
	return nil
}

// tailCall gives f over to the Lua function at a place on the stack. A Go function gets a frame of its own.
func (s *stack) tailCall(f *Frame, at int) {
	fn, ok := s.array[at].(*lua.LFunction)
	if !ok {
		fn = s.resolveCall(at)
	}
	if fn.IsG {
		s.begin(at, at, AllValues, 0)
		return
	}
	if s.open != nil {
		s.closeUpvalues(f.base)
	}
	first := f.base
	if f.extra > 0 && f.Fn.Proto.IsVarArg != 0 {
		first -= int(f.extra) + int(f.Fn.Proto.NumParameters)
	}
	for i, argument := range s.array[at+1 : s.top] { // for so few, quicker than copy
		s.array[first+i] = argument
	}
	s.top -= at + 1 - first
	base, extra := s.placeArguments(ProtoOf(fn.Proto), first)
	f.Fn, f.at, f.base, f.extra, f.flags = fn, &ProtoOf(fn.Proto).Code[0], base, int32(extra), f.flags&returnsToGo|tailCalled
}

// finish does an OpReturn, and reports whether the loop goes on with the caller.
func (s *stack) finish(f *Frame, first, count int) bool {
	if s.open != nil {
		s.closeUpvalues(f.base)
	}
	if count == AllValues {
		count = s.top - first
	}
	s.leave(f, first, count)
	return f.flags&returnsToGo == 0
}

// leave pops f, and gives its caller count results from a place on the stack.
func (s *stack) leave(f *Frame, first, count int) {
	to, want := int(f.results), int(f.want)
	if want == AllValues {
		want = count
	}
	results := s.array[to : to+want]
	for i := range results {
		if i < count {
			results[i] = s.array[first+i]
		} else {
			results[i] = lua.LNil
		}
	}
	s.frame, s.top = f.Parent, to+want
}

// callGo calls a Go function for the loop. Its frame stays if it has work left.
func (s *stack) callGo(fn *lua.LFunction, base, count, want int) {
	s.top = base + count
	f := s.pushFrame()
	f.Fn, f.then, f.base, f.results, f.extra, f.want, f.flags = fn, fn.GFunction, base, int32(base-1), int32(count), int16(want), 0
	if !goFunctionOf(fn).flat && s.rt.mustMove() {
		return
	}
	s.rt.window.LocalBase = base
	if count = fn.GFunction(&s.rt.state); count == pending {
		return
	}
	if s.rt.watched {
		s.rt.reportReturn(f, s.top-count, count)
	}
	s.leave(f, s.top-count, count)
}

// run goes on until floor is the top frame again, or the thread pauses.
func (s *stack) run(floor *Frame) {
	rt := s.rt
	for f := s.frame; f != floor && !rt.paused; f = s.frame {
		if !f.Fn.IsG {
			rt.loop()
			continue
		}
		if !goFunctionOf(f.Fn).flat && rt.mustMove() {
			return
		}
		if rt.window.LocalBase, f.extra = f.base, int32(s.top-f.base); rt.watched {
			rt.reportCall(f)
		}
		if count := f.then(&rt.state); count != pending {
			if rt.watched {
				rt.reportReturn(f, s.top-count, count)
			}
			s.leave(f, s.top-count, count)
		} else {
			f.flags |= watched
		}
	}
}

// Call calls the function below the top nargs values, and leaves nresults
// (or lua.MultRet) results in their place. The callee may yield.
func Call(L *lua.LState, nargs, nresults int) {
	rt := RuntimeOf(L)
	s, base := rt.stack, rt.window.LocalBase
	at, floor := s.top-nargs-1, s.frame
	if s.nesting++; s.nesting > maxNesting && (s.nesting > maxNesting+overflowRoom || !s.isHandlingError()) {
		Raise(L, "C stack overflow")
	}
	s.mustHold(at + nresults)
	s.begin(at, at, nresults, returnsToGo)
	s.execute(floor)
	if s.nesting--; nresults != lua.MultRet {
		s.top = at + nresults
	}
	rt.window.LocalBase = base
}

// CallThen is Call as a Go function's last statement, which returns what this does. then takes
// the function's place once the callee has returned, so no Go stack is held while the callee waits.
func CallThen(L *lua.LState, nargs int, then lua.LGFunction) int {
	s := stackOf(L)
	at := s.top - nargs - 1
	s.frame.then = then
	s.frame.flags |= watched
	s.begin(at, at, AllValues, returnsToGo)
	return pending
}

// Apply calls fn with args and returns its first result.
func Apply(L *lua.LState, fn lua.LValue, args ...lua.LValue) lua.LValue {
	s := stackOf(L)
	s.push(fn)
	s.push(args...)
	Call(L, len(args), 1)
	s.top--
	return s.array[s.top]
}
