package vm

import lua "github.com/yuin/gopher-lua"

// The instruction after a formula is done here if it is a plain case of a store, a loop's pass
// or a call of a small library function. Any other case is left to the VM.

// A Shortcut does a Go function's work for its usual arguments, with no frame of its own. Its result
// is Go's nil for none. If ok is false, the function is called. It may neither raise nor run Lua code.
type Shortcut func(L *lua.LState, args []lua.LValue) (result lua.LValue, ok bool)

// A Step is the shortcut of an iterator over tables. The key is LNil at the end, and Go's nil if the iterator must be called.
type Step func(L *lua.LState, t *lua.LTable, control lua.LValue) (key, value lua.LValue)

// Iterator is Function for an iterator that has a Step.
func Iterator(name string, fn lua.LGFunction, step Step) *lua.LFunction {
	iterator := Function(name, fn)
	goFunctionOf(iterator).step = step
	return iterator
}

func (s *state) takeShortcut(frame *Frame, inst instruction) {
	switch inst.op() {
	case lua.OP_SETTABLE, lua.OP_SETTABLEKS:
		if s.store(frame, inst) {
			frame.Pc++
		}
	case lua.OP_CALL:
		s.callInPlace(frame, inst)
	case lua.OP_TFORLOOP:
		s.iterate(frame, inst)
	}
}

// store reports whether it could assign with no metamethod. The VM would hash a field's name up to
// four times, and keep the items of a long list in the hash.
func (s *state) store(frame *Frame, inst instruction) bool {
	t, ok := s.operandOf(frame, inst.a()).(*lua.LTable)
	if !ok {
		return false
	}
	data, key, value := tableOf(t), s.operandOf(frame, inst.b()), s.operandOf(frame, inst.c())
	if name, ok := key.(lua.LString); ok && (isNil(data.Metatable) || data.strdict[string(name)] != nil || takesNewKeys(t)) {
		SetString(t, string(name), value)
		return true
	}
	index, ok := AsInteger(key)
	if ok = ok && (isNil(data.Metatable) || data.promoted()); ok {
		SetInt(t, index, value)
	}
	return ok
}

// takesNewKeys reports whether a table's metatable lacks __newindex.
func takesNewKeys(t *lua.LTable) bool {
	mt, ok := t.Metatable.(*lua.LTable)
	return ok && tableOf(mt).strdict["__newindex"] == nil
}

func asGoFunction(v lua.LValue) *goFunction {
	if fn, ok := v.(*lua.LFunction); ok {
		return goFunctionOf(fn)
	}
	return nil
}

func (s *state) callInPlace(frame *Frame, inst instruction) {
	base := frame.LocalBase + inst.a()
	fn := asGoFunction(s.registers.array[base])
	if fn == nil || fn.shortcut == nil || inst.b() == 0 {
		return
	}
	result, ok := fn.shortcut(s.lua(), s.registers.array[base+1:base+inst.b()])
	if !ok {
		return
	}
	wanted := inst.c() - 1
	if wanted == lua.MultRet {
		if wanted = 0; result != nil {
			wanted = 1
		}
	}
	s.leaveResults(base, wanted, orNil(result), lua.LNil)
	frame.Pc++
}

// iterate does TFORLOOP and the jump after it. The VM would enter its loop anew for each pass.
func (s *state) iterate(frame *Frame, inst instruction) {
	base := frame.LocalBase + inst.a()
	loop := s.registers.array[base : base+3]
	fn := asGoFunction(loop[0])
	t, isTable := loop[1].(*lua.LTable)
	if fn == nil || fn.step == nil || !isTable {
		return
	}
	key, value := fn.step(s.lua(), t, loop[2])
	if key == nil {
		return
	}
	if frame.Pc += 2; isNil(key) {
		s.leaveResults(base+3, 0, nil, nil)
		return
	}
	loop[2] = key
	s.leaveResults(base+3, inst.c(), key, value)
	frame.Pc += instruction(frame.Fn.Proto.Code[frame.Pc-1]).jump()
}

// leaveResults ends the stack with so many results at base, as a call does.
func (s *state) leaveResults(base, count int, first, second lua.LValue) {
	r := &s.registers
	for i := base; i < base+count; i++ {
		r.array[i], first, second = first, second, lua.LNil
	}
	for i := r.top - 1; i >= base+count; i-- { // too few for clear to pay
		r.array[i] = nil
	}
	r.top = base + count
}
