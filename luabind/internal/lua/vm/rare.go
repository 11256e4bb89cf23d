package vm

import lua "github.com/yuin/gopher-lua"

// rare does an instruction in full: it may raise, run code, move the stack, or begin a frame for the loop to enter.
func (rt *Runtime) rare(in *Instruction) {
	s, L, f := rt.stack, &rt.state, rt.stack.frame
	if f.at = in; (in.Code.mayNest() || rt.fuel <= 0) && rt.mustMove() {
		f.at = in.plus(-1)
		return
	}
	r, a, top := s.array[f.base:], f.base+int(in.A), s.top
	s.cover(f)
	switch in.Code {
	case OpGetGlobal, OpGetOuter:
		s.index(a, *f.upvalue(in.B), *in.operand(r, in.C))
	case OpGetField, OpGetIndex, OpMethod:
		s.index(a, r[in.B], *in.operand(r, in.C))
	case OpSetGlobal:
		s.assign(f.Fn.Upvalues[in.A].Value(), in.K, r[in.C])
	case OpSetField:
		s.assign(r[in.A], in.K, r[in.C])
	case OpSetIndex:
		s.assign(r[in.A], r[in.B], *in.operand(r, in.C))
	case OpItems:
		items := s.array[a+1:][:countFrom(in, a+1, top)]
		t := writable(r[in.A].(*lua.LTable))
		t.resize(max(len(t.array), int(in.N)+len(items)))
		for i, item := range items {
			t.wrote(nil, item)
			t.array[int(in.N)+i] = item
		}
		rt.Charged += int64(len(items) * itemBytes)
	case OpLength:
		if handler := Metafield(L, r[in.B], "__len"); !isNil(handler) {
			s.beginHandler(a, 1, handler, r[in.B], r[in.B])
		} else {
			r[in.A] = Len(L, r[in.B])
		}
	case OpConcat:
		joined := s.concat(f.base+int(in.B), int(in.C))
		s.array[a] = joined
	case OpEqual, OpLess, OpLessEqual, OpGreater, OpGreaterEqual:
		if compareInFull(L, in.Code, r[in.A], *in.operand(r, in.B)) == (in.C != 0) {
			f.at = in.plus(in.N)
		}
	case OpForStart:
		if !rt.startFor(r[in.A:][:4]) {
			f.at = in.plus(in.N)
		}
	case OpEachStart:
		s.markToClose(a+3, "(for state)")
		f.at = in.plus(in.N)
	case OpEachCall:
		copy(r[in.A+4:], r[in.A:][:3])
		s.top = a + 7
		s.begin(a+4, a+4, int(in.B), 0)
	case OpCall, OpTailCall:
		s.top = a + 1 + countFrom(in, a+1, top)
		if rt.fuel--; rt.fuel < 0 {
			rt.poll()
		}
		if in.Code == OpCall {
			s.begin(a, a, int(in.N), 0)
		} else {
			s.tailCall(f, a)
		}
	case OpVararg:
		s.mustHold(a + int(f.extra))
		s.spread(int(in.A), int(in.N))
	case OpMarkClose:
		s.markToClose(a, in.K.String())
	case OpClose:
		s.top = max(s.top, top) // results may wait there for an OpReturn
		s.closeFrom(a)
		s.top = top
	case OpProbe:
		if prober, ok := ProtoOf(f.Fn.Proto).Origin.(Prober); ok {
			prober.Probe(L, f, int(in.N), r[in.A:][:in.B])
		}
	default:
		left, right := r[in.B], *in.operand(r, in.C)
		s.beginHandler(a, 1, arithHandler(L, Op(in.Code-OpAdd), left, right), left, right)
	}
}

// countFrom returns how many values an instruction takes from first up.
func countFrom(in *Instruction, first, top int) int {
	if in.C != 0 {
		return top - first
	}
	return int(in.B)
}

// beginHandler begins a metamethod whose results go to a place on the stack.
func (s *stack) beginHandler(results, want int, call ...lua.LValue) {
	at := s.top
	s.push(call...)
	s.begin(at, results, want, 0)
}

func (s *stack) index(result int, object, key lua.LValue) {
	if value, handler := findIndex(&s.rt.state, object, key); handler == nil {
		s.array[result] = value
	} else {
		s.beginHandler(result, 1, handler, value, key)
	}
}

func (s *stack) assign(object, key, value lua.LValue) {
	if object, handler := storeOrFind(&s.rt.state, object, key, value); handler != nil {
		s.beginHandler(s.top, 0, handler, object, key, value)
	}
}

// spread copies the frame's extra arguments, which lie just below its registers. It returns false if they do not fit.
func (s *stack) spread(register, want int) bool {
	f := s.frame
	to, extra := f.base+register, s.array[f.base-int(f.extra):f.base]
	if want == AllValues {
		if want = len(extra); to+want > len(s.array) {
			return false
		}
		s.top = to + want
	}
	for i := range want {
		if i < len(extra) {
			s.array[to+i] = extra[i]
		} else {
			s.array[to+i] = lua.LNil
		}
	}
	return true
}

func (rt *Runtime) pollBeforeJump(in *Instruction) {
	f := rt.stack.frame
	if rt.mustMove() {
		f.at = in.plus(in.N)
		return
	}
	f.at = in
	// What lies above the locals is stale, and must not keep anything from the sweep.
	live := int(in.A)
	if in.Code != OpLoop {
		live += 4 + int(in.B)
	}
	rt.stack.top = f.base + live
	rt.poll()
	f.at = in.plus(in.N)
}
