package vm

import (
	"math"

	lua "github.com/yuin/gopher-lua"
)

// loop runs the current frame, which is Lua's, and the Lua functions that it calls or returns to. It
// ends when a Go function is to go on, or a frame returns that Go code waits for.
//
// Go saves each variable that outlives a call at every instruction, and stops inlining if the function
// gets much longer. So little is kept in variables, a case holds only what is usual, and cases share their
// endings through labels. A case that does not jump falls to rare.
func (rt *Runtime) loop() {
	var (
		in    *Instruction
		r     []lua.LValue // the frame's registers
		i     int64        // for setInteger
		x     float64
		v     lua.LValue
		order ordering
	)
resume:
	if rt.stack.frame.Fn.IsG || rt.paused {
		return
	}
resumeLua:
	in, r = rt.stack.frame.at, rt.stack.registers()
next:
	in = in.plus(1)
	if rt.watched {
		// A call goes the rare way, which reports it.
		if rt.step(in); in.Code == OpCall {
			goto rare
		}
		in, r = rt.stack.frame.at, rt.stack.registers() // the stack may have moved
	}
	switch in.Code & allCodes {
	case OpEnter, allCodes: // with the whole range among the cases, Go checks no bound
		return
	case OpMove:
		r[in.A] = r[in.B]
		goto next
	case OpConstant:
		r[in.A] = in.K
		goto next
	case OpNil:
		for at := range int(in.N) {
			r[int(in.A)+at] = lua.LNil
		}
		goto next
	case OpFalseSkip:
		r[in.A] = lua.LBool(false)
		in = in.plus(1)
		goto next
	case OpGetUpvalue:
		r[in.A] = *rt.stack.frame.upvalue(in.B)
		goto next
	case OpSetUpvalue:
		*rt.stack.frame.upvalue(in.B) = r[in.A]
		rt.Wrote(r[in.A])
		goto next

	case OpGetGlobal:
		if object := rt.stack.frame.upvalue(in.B); isTable(*object) {
			t := tableIn(object)
			if entry := rt.fields.entry(t, nameOf(&in.K)); entry.holds(t, nameOf(&in.K)) && !isNil(entry.value) {
				v = entry.value
			} else if in.C != 0 {
				v = rt.getGlobal(t, nameOf(&in.K))
			} else {
				v = rt.getField(t, nameOf(&in.K))
			}
			goto setIfFound
		}
	case OpGetField:
		if isTable(r[in.B]) {
			t := tableIn(&r[in.B])
			if place := t.quickSlot(nameOf(&in.K)); place != nil && !isNil(*place) {
				r[in.A] = *place
				goto next
			}
			v = rt.getField(t, nameOf(&in.K))
			goto setIfFound
		}
	case OpMethod:
		r[in.A+1] = r[in.B]
		if isTable(r[in.B]) {
			t := tableIn(&r[in.B])
			v = rt.getField(t, nameOf(&in.K))
		} else {
			v = rt.getMethod(r[in.B], nameOf(&in.K))
		}
		goto setIfFound
	case OpGetIndex, OpGetOuter:
		var object *lua.LValue
		if in.Code == OpGetOuter {
			object = rt.stack.frame.upvalue(in.B)
		} else {
			object = &r[in.B]
		}
		if isTable(*object) {
			t := tableIn(object)
			key, items := in.operand(r, in.C), t.array
			if isInt(*key) {
				if at := intIn(key) - 1; uint64(at) < uint64(len(items)) && (!isNil(items[at]) || isNil(t.Metatable)) {
					r[in.A] = items[at]
					goto next
				}
			}
			v = rt.getIndex(t, *key)
			goto setIfFound
		}
	case OpSetGlobal:
		if object := rt.stack.frame.upvalue(in.A); isTable(*object) && rt.setIndex(tableIn(object), in.K, r[in.C]) {
			goto next
		}
	case OpSetField:
		if isTable(r[in.A]) {
			t, value := tableIn(&r[in.A]), r[in.C]
			if place := t.quickSlot(nameOf(&in.K)); place != nil && t.flags&guarded == 0 && !isNil(*place) && !isNil(value) {
				*place = value
				goto next
			}
			if rt.setIndex(t, in.K, value) {
				goto next
			}
		}
	case OpSetIndex:
		if isTable(r[in.A]) {
			t, key, value := tableIn(&r[in.A]), &r[in.B], in.operand(r, in.C)
			if isInt(*key) && t.flags&guarded == 0 {
				if at := intIn(key) - 1; uint64(at) < uint64(len(t.array)) && (isNil(t.Metatable) || !isNil(t.array[at])) {
					t.array[at] = *value
					goto next
				}
			}
			if rt.setIndex(t, *key, *value) {
				goto next
			}
		}

	case OpTable:
		rt.Charged += tableBytes + itemBytes*int64(in.N)
		r[in.A] = NewTable(int(in.N), int(in.B))
		goto next
	case OpList:
		rt.Charged += tableBytes + itemBytes*int64(in.B)
		t := newTable(int(in.B))
		t.array = append(t.array, rt.stack.registers()[in.A:][:in.B]...)
		r[in.A] = t.lua()
		goto next
	case OpRecord:
		rt.Charged += recordBytes
		r[in.A] = tableOf(in.K.(*lua.LTable)).withValues(rt.stack.registers()[in.A:][:in.B]).lua()
		goto next

	case OpAdd:
		a, b := &r[in.B], in.operand(r, in.C)
		if isInt(*a) && isInt(*b) {
			i = intIn(a) + intIn(b)
			goto setInteger
		} else if isFloat(*a) && isFloat(*b) {
			x = floatIn(a) + floatIn(b)
			goto setFloat
		} else if areNumbers(a, b) {
			x = numberIn(a) + numberIn(b)
			goto setFloat
		}
	case OpSub:
		a, b := &r[in.B], in.operand(r, in.C)
		if isInt(*a) && isInt(*b) {
			i = intIn(a) - intIn(b)
			goto setInteger
		} else if isFloat(*a) && isFloat(*b) {
			x = floatIn(a) - floatIn(b)
			goto setFloat
		} else if areNumbers(a, b) {
			x = numberIn(a) - numberIn(b)
			goto setFloat
		}
	case OpMul:
		a, b := &r[in.B], in.operand(r, in.C)
		if isInt(*a) && isInt(*b) {
			i = intIn(a) * intIn(b)
			goto setInteger
		} else if isFloat(*a) && isFloat(*b) {
			x = floatIn(a) * floatIn(b)
			goto setFloat
		} else if areNumbers(a, b) {
			x = numberIn(a) * numberIn(b)
			goto setFloat
		}
	case OpDiv:
		if a, b := &r[in.B], in.operand(r, in.C); areNumbers(a, b) {
			x = numberIn(a) / numberIn(b)
			goto setFloat
		}
	case OpMod:
		if a, b := &r[in.B], in.operand(r, in.C); isInt(*a) && isInt(*b) && intIn(a) >= 0 && intIn(b) > 0 {
			i = int64(uint64(intIn(a)) % uint64(intIn(b)))
			goto setInteger
		}
		goto arithmetic
	case OpFloorDiv:
		if a, b := &r[in.B], in.operand(r, in.C); isInt(*a) && isInt(*b) && intIn(a) >= 0 && intIn(b) > 0 {
			i = int64(uint64(intIn(a)) / uint64(intIn(b)))
			goto setInteger
		}
		goto arithmetic
	case OpAnd:
		if a, b := &r[in.B], in.operand(r, in.C); isInt(*a) && isInt(*b) {
			i = intIn(a) & intIn(b)
			goto setInteger
		}
		goto arithmetic
	case OpOr, OpXor, OpShiftLeft, OpShiftRight:
		if a, b := &r[in.B], in.operand(r, in.C); isInt(*a) && isInt(*b) {
			i = bitwise(Op(in.Code-OpAdd), intIn(a), intIn(b))
			goto setInteger
		}
		goto arithmetic
	case OpNegate:
		if a := &r[in.B]; isFloat(*a) {
			x = -floatIn(a)
			goto setFloat
		}
		goto arithmetic
	case OpPow, OpInvert:
		goto arithmetic
	case OpNot:
		r[in.A] = lua.LBool(isFalseAt(&r[in.B]))
		goto next
	case OpLength:
		if i = int64(rt.length(r[in.B])); i >= 0 {
			goto setInteger
		}
	case OpConcat:
		rt.stack.frame.at = in // for Glimpse
		v = rt.join(rt.stack.registers()[in.B:][:in.C])
		goto setIfFound

	case OpJump:
		in = in.plus(in.N)
		goto next
	case OpLoop:
		goto jumpBack
	case OpEqual:
		a, b := &r[in.A], in.operand(r, in.B)
		if same := *wordsAt(a) == *wordsAt(b); same && !isFloat(*a) {
			goto holds
		} else if !same && wordsAt(a).kind != wordsAt(b).kind && !areNumbers(a, b) {
			goto fails
		} else if equal, known := quickEqual(*a, *b); equal {
			goto holds
		} else if known {
			goto fails
		}
	case OpLess:
		if a, b := &r[in.A], in.operand(r, in.B); isInt(*a) && isInt(*b) {
			if intIn(a) < intIn(b) {
				goto holds
			}
			goto fails
		}
		goto compare
	case OpLessEqual:
		if a, b := &r[in.A], in.operand(r, in.B); isInt(*a) && isInt(*b) {
			if intIn(a) <= intIn(b) {
				goto holds
			}
			goto fails
		}
		goto compare
	case OpGreater:
		if a, b := &r[in.A], in.operand(r, in.B); isInt(*a) && isInt(*b) {
			if intIn(a) > intIn(b) {
				goto holds
			}
			goto fails
		}
		goto compare
	case OpGreaterEqual:
		if a, b := &r[in.A], in.operand(r, in.B); isInt(*a) && isInt(*b) {
			if intIn(a) >= intIn(b) {
				goto holds
			}
			goto fails
		}
		goto compare
	case OpTest:
		if isFalseAt(&r[in.A]) {
			goto fails
		}
		goto holds
	case OpTestSet:
		if isFalseAt(&r[in.B]) == (in.C == 0) {
			r[in.A], in = r[in.B], in.plus(in.N)
		}
		goto next

	case OpForStart:
		if first, last, step := &r[in.A], &r[in.A+1], &r[in.A+2]; isInt(*first) && isInt(*last) && isInt(*step) && intIn(step) == 1 {
			if r[in.A+3] = *first; intIn(first) > intIn(last) {
				in = in.plus(in.N)
			}
			goto next
		}
	case OpForNext:
		if counter, last, step := &r[in.A], &r[in.A+1], &r[in.A+2]; isInt(*counter) && isInt(*last) && isInt(*step) {
			if intIn(counter) == intIn(last) {
				goto next
			}
			if i = intIn(counter) + intIn(step); isSmall(i) {
				store(counter, intKind, &smallIntegers[i-leastSmall])
			} else {
				*counter = rt.integer(i)
			}
			r[in.A+3] = *counter
			goto jumpBack
		}
		if rt.nextFloat(rt.stack.registers()[in.A:]) {
			goto jumpBack
		}
		goto next
	case OpEachCall:
		if object, control := &r[in.A+1], &r[in.A+2]; isFunction(r[in.A]) && functionIn(&r[in.A]) == ItemFunction && isTable(*object) && isInt(*control) && in.B <= 2 {
			if items, at := tableIn(object).array, intIn(control); uint64(at) < uint64(len(items)) && isSmall(at+1) && !isNil(items[at]) && !rt.watched {
				store(control, intKind, &smallIntegers[at+1-leastSmall])
				r[in.A+4], r[in.A+5] = *control, items[at]
				goto jumpBack
			}
		}
		if more, known := rt.iterate(rt.stack.registers()[in.A:], in.B); more {
			goto jumpBack
		} else if known {
			in = in.plus(1)
			goto next
		}
	case OpEachResult:
		if v = r[in.A+4]; isNil(v) {
			goto next
		}
		r[in.A+2] = v
		goto jumpBack

	case OpCall:
		if rt.fuel--; !isFunction(r[in.A]) || rt.fuel < 0 {
			break
		}
		fn, s := functionIn(&r[in.A]), rt.stack
		f := s.frame
		base, count := f.base+int(in.A)+1, int(in.B)
		if in.C != 0 {
			count = s.top - base
		}
		if fn.IsG {
			if leaf := goFunctionOf(fn).leaf; leaf != nil && in.N <= 1 {
				if v = leaf(&rt.state, s.array[base:base+count]); v != nil {
					if r[in.A], s.top = v, base; isNothing(v) {
						r[in.A], s.top = lua.LNil, base-1
					}
					goto next
				}
			}
			f.at = in
			s.callGo(fn, base, count, int(in.N))
			goto resume
		}
		p, callee := ProtoOf(fn.Proto), f.next
		if callee == nil || base+int(p.NumUsedRegisters) > len(s.array) || p.IsVarArg != 0 {
			f.at, s.top = in, base+count
			s.begin(base-1, base-1, int(in.N), 0)
			goto resumeLua
		}
		callee.base, callee.results, callee.want, callee.flags = base, int32(base-1), int16(in.N), 0
		f.at, callee.Fn, s.frame = in, fn, callee
		in, r = &p.Code[0], s.array[base:len(s.array):len(s.array)]
		for ; count < int(p.NumParameters); count++ {
			r[count] = lua.LNil
		}
		goto next
	case OpTailCall:
		if fn, ok := r[in.A].(*lua.LFunction); ok && fn.IsG && in.C == 0 && !rt.watched {
			if leaf := goFunctionOf(fn).leaf; leaf != nil {
				if v = leaf(&rt.state, rt.stack.registers()[in.A+1:][:in.B]); v != nil {
					if r[in.A], rt.stack.top = v, rt.stack.frame.base+int(in.A)+1; isNothing(v) {
						rt.stack.top--
					}
					goto next
				}
			}
		} else if ok && !fn.IsG && in.C == 0 && rt.fuel > 0 {
			s := rt.stack
			at := s.frame.base + int(in.A)
			rt.fuel--
			s.frame.at, s.top = in, at+1+int(in.B)
			s.tailCall(s.frame, at)
			goto resumeLua
		}
	case OpReturn:
		s := rt.stack
		f := s.frame
		if in.N == 1 && f.want == 1 && f.flags&returnsToGo == 0 && (s.open == nil || s.open.index < f.base) {
			caller := f.Parent
			s.array[f.results], s.frame = r[in.A], caller
			in, r = caller.at, s.array[caller.base:len(s.array):len(s.array)]
			goto next
		} else if !s.finish(f, f.base+int(in.A), int(in.N)) {
			return
		}
		goto resumeLua
	case OpVararg:
		if !rt.stack.spread(int(in.A), int(in.N)) {
			break
		}
		goto next
	case OpClosure:
		r[in.A] = rt.closure(in.N)
		goto next
	case OpEachStart:
		if isNil(r[in.A+3]) {
			in = in.plus(in.N)
			goto next
		}
	case OpClose:
		if s := rt.stack; len(s.closing) == 0 {
			s.closeUpvalues(s.frame.base + int(in.A))
			goto next
		}
	}
rare:
	if OpAdd <= in.Code && in.Code <= OpInvert && isTable(r[in.B]) && rt.beginOperator(in, r[in.B], *in.operand(r, in.C)) {
		goto resumeLua
	}
	rt.rare(in)
	goto resume

arithmetic:
	v = rt.arithNumbers(Op(in.Code-OpAdd), r[in.B], *in.operand(r, in.C))
setIfFound:
	if v == nil {
		goto rare
	}
	r[in.A] = v
	goto next

setInteger:
	if isSmall(i) {
		store(&r[in.A], intKind, &smallIntegers[i-leastSmall])
		goto next
	}
	if rt.unused == 0 {
		rt.turnPage()
	}
	store(&r[in.A], intKind, rt.write(i))
	goto next
setFloat:
	if rt.unused == 0 {
		rt.turnPage()
	}
	store(&r[in.A], floatKind, rt.write(int64(math.Float64bits(x))))
	goto next

compare:
	// A float holds an integer of 53 bits exactly.
	if a, b := &r[in.A], in.operand(r, in.B); isFloat(*a) && (isFloat(*b) || isInt(*b) && uint64(intIn(b)+1<<53) < 1<<54) {
		order = compareFloats(floatIn(a), numberIn(b))
	} else if plain, ok := comparePlain(*a, *b); ok {
		order = plain
	} else {
		goto rare
	}
	if order.satisfies(in.Code) {
		goto holds
	}
fails:
	if in.C == 0 {
		in = in.plus(in.N)
	}
	goto next
holds:
	if in.C != 0 {
		in = in.plus(in.N)
	}
	goto next

jumpBack:
	if rt.fuel--; rt.fuel >= 0 {
		in = in.plus(in.N)
		goto next
	}
	rt.pollBeforeJump(in)
	goto resume
}
