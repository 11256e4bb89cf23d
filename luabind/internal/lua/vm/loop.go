package vm

import (
	"math"

	lua "github.com/yuin/gopher-lua"
)

// loop runs the current frame, which is Lua's, and the Lua functions that it calls or returns to. It
// ends when a Go function is to go on, or a frame returns that Go code waits for.
//
// Go saves whatever is live around each call in here, and stops inlining if the function gets much
// longer. So a case holds only what is usual, and cases share their endings through labels.
func (rt *Runtime) loop() {
	var (
		f    *Frame
		code []Instruction
		pc   int
		r    []lua.LValue // the frame's registers
		in   *Instruction
		i    int64 // for setInteger
		x    float64
		v    lua.LValue
		test bool
	)
resume:
	if f = rt.stack.frame; f.Fn.IsG {
		return
	}
resumeLua:
	code, pc, r = ProtoOf(f.Fn.Proto).Code, f.Pc, rt.stack.array[f.base:]
	if rt.watched {
		code = ProtoOf(f.Fn.Proto).steps()
	}
next:
	in = &code[pc]
	pc++
dispatch:
	switch in.Code {
	case OpMove:
		r[in.A] = r[in.B]
		goto next
	case OpConstant:
		r[in.A] = in.K
		goto next
	case OpNil:
		fillNil(r[in.A:][:in.N])
		goto next
	case OpFalseSkip:
		r[in.A] = lua.LBool(false)
		pc++
		goto next
	case OpGetUpvalue:
		r[in.A] = *upvalueOf(f.Fn.Upvalues[in.B]).place()
		goto next
	case OpSetUpvalue:
		*upvalueOf(f.Fn.Upvalues[in.B]).place() = r[in.A]
		goto next

	case OpGetGlobal:
		if t, ok := (*upvalueOf(f.Fn.Upvalues[in.B]).place()).(*lua.LTable); ok {
			v = rt.getField(tableOf(t), in.K, in.C != 0)
			goto setIfFound
		}
	case OpGetField:
		if t, ok := r[in.B].(*lua.LTable); ok {
			if v = tableOf(t).quickField(in.K); v == nil {
				v = rt.getField(tableOf(t), in.K, false)
			}
			goto setIfFound
		}
	case OpMethod:
		if v = rt.getMethod(r[in.B], in.K); v != nil {
			r[in.A+1] = r[in.B]
			r[in.A] = v
			goto next
		}
	case OpGetIndex:
		if t, ok := r[in.B].(*lua.LTable); ok {
			key, items := in.operand(r, in.C), tableOf(t).array
			if at, ok := key.(Int); ok && uint(at-1) < uint(len(items)) && !isNil(items[at-1]) {
				r[in.A] = items[at-1]
				goto next
			}
			v = rt.getIndex(tableOf(t), key)
			goto setIfFound
		}
	case OpSetGlobal:
		if t, ok := (*upvalueOf(f.Fn.Upvalues[in.A]).place()).(*lua.LTable); ok && rt.setField(tableOf(t), in.K, r[in.C]) {
			goto next
		}
	case OpSetField:
		if t, ok := r[in.A].(*lua.LTable); ok && rt.setField(tableOf(t), in.K, r[in.C]) {
			goto next
		}
	case OpSetIndex:
		if object, ok := r[in.A].(*lua.LTable); ok {
			t, key, value := tableOf(object), r[in.B], in.operand(r, in.C)
			if at, ok := key.(Int); ok && uint(at-1) < uint(len(t.array)) && t.flags&guarded == 0 && isNil(t.Metatable) {
				t.array[at-1] = value
				goto next
			}
			if rt.setIndex(t, key, value) {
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
		t.array = append(t.array, r[in.A:][:in.B]...)
		r[in.A] = t.lua()
		goto next
	case OpRecord:
		rt.Charged += recordBytes
		r[in.A] = tableOf(in.K.(*lua.LTable)).withValues(r[in.A:][:in.B]).lua()
		goto next

	case OpAdd:
		if a, b, ok := integers(r[in.B], in.operand(r, in.C)); ok {
			i = a + b
			goto setInteger
		} else if a, b, ok := floats(r[in.B], in.operand(r, in.C)); ok {
			x = a + b
			goto setFloat
		}
		goto arithmetic
	case OpSub:
		if a, b, ok := integers(r[in.B], in.operand(r, in.C)); ok {
			i = a - b
			goto setInteger
		} else if a, b, ok := floats(r[in.B], in.operand(r, in.C)); ok {
			x = a - b
			goto setFloat
		}
		goto arithmetic
	case OpMul:
		if a, b, ok := integers(r[in.B], in.operand(r, in.C)); ok {
			i = a * b
			goto setInteger
		} else if a, b, ok := floats(r[in.B], in.operand(r, in.C)); ok {
			x = a * b
			goto setFloat
		}
		goto arithmetic
	case OpDiv:
		if a, b, ok := floats(r[in.B], in.operand(r, in.C)); ok {
			x = a / b
			goto setFloat
		}
		goto arithmetic
	case OpMod:
		if a, b, ok := integers(r[in.B], in.operand(r, in.C)); ok && a >= 0 && b > 0 {
			i = int64(uint64(a) % uint64(b))
			goto setInteger
		}
		goto arithmetic
	case OpFloorDiv:
		if a, b, ok := integers(r[in.B], in.operand(r, in.C)); ok && a >= 0 && b > 0 {
			i = int64(uint64(a) / uint64(b))
			goto setInteger
		}
		goto arithmetic
	case OpAnd, OpOr, OpXor, OpShiftLeft, OpShiftRight:
		if a, b, ok := integers(r[in.B], in.operand(r, in.C)); ok {
			i = bitwise(Op(in.Code-OpAdd), a, b)
			goto setInteger
		}
		goto arithmetic
	case OpPow, OpNegate, OpInvert:
		goto arithmetic
	case OpNot:
		r[in.A] = lua.LBool(isFalse(r[in.B]))
		goto next
	case OpLength:
		if i = int64(rt.length(r[in.B])); i >= 0 {
			goto setInteger
		}
	case OpConcat:
		v = rt.join(r[in.B:][:in.C])
		goto setIfFound

	case OpJump:
		pc = int(in.N)
		goto next
	case OpLoop:
		goto jumpBack
	case OpEqual:
		a, b := r[in.A], in.operand(r, in.B)
		if test = identical(a, b); test {
			if number, ok := a.(lua.LNumber); !ok || number == number {
				goto branch
			}
		} else if isNil(b) {
			goto branch
		}
		if equal, known := quickEqual(a, b); known {
			test = equal
			goto branch
		}
	case OpLess:
		if a, b, ok := integers(r[in.A], in.operand(r, in.B)); ok {
			test = a < b
			goto branch
		}
		goto compare
	case OpLessEqual:
		if a, b, ok := integers(r[in.A], in.operand(r, in.B)); ok {
			test = a <= b
			goto branch
		}
		goto compare
	case OpGreater:
		if a, b, ok := integers(r[in.A], in.operand(r, in.B)); ok {
			test = a > b
			goto branch
		}
		goto compare
	case OpGreaterEqual:
		if a, b, ok := integers(r[in.A], in.operand(r, in.B)); ok {
			test = a >= b
			goto branch
		}
		goto compare
	case OpTest:
		if isFalse(r[in.A]) == (in.C == 0) {
			pc = int(in.N)
		}
		goto next
	case OpTestSet:
		if isFalse(r[in.B]) == (in.C == 0) {
			r[in.A], pc = r[in.B], int(in.N)
		}
		goto next

	case OpForNext:
		control := r[in.A:][:4]
		if counter, last, ok := integers(control[0], control[1]); ok {
			if counter == last {
				goto next
			}
			step, _ := control[2].(Int)
			v = rt.integer(counter + int64(step))
			control[0], control[3] = v, v
			goto jumpBack
		}
		if rt.nextFloat(control) {
			goto jumpBack
		}
		goto next
	case OpEachCall:
		if more, known := rt.iterate(r[in.A:], in.B); more {
			goto jumpBack
		} else if known {
			pc++
			goto next
		}
	case OpEachResult:
		if v = r[in.A+4]; isNil(v) {
			goto next
		}
		r[in.A+2] = v
		goto jumpBack

	case OpCall:
		fn, ok := r[in.A].(*lua.LFunction)
		if !ok {
			break
		}
		s, base, count := rt.stack, f.base+int(in.A)+1, int(in.B)
		if f.Pc = pc; in.C != 0 {
			count = s.top - base
		}
		if rt.fuel--; rt.fuel < 0 {
			break
		}
		if fn.IsG {
			if leaf := goFunctionOf(fn).leaf; leaf != nil && in.N <= 1 {
				if v = leaf(&rt.state, s.array[base:base+count]); v != nil {
					if r[in.A], s.top = v, base; identical(v, Nothing) {
						r[in.A], s.top = lua.LNil, base-1
					}
					goto next
				}
			}
			if !s.callGo(fn, base, count, int(in.N)) {
				return
			}
			goto resumeLua
		}
		p, callee := ProtoOf(fn.Proto), f.next
		if callee == nil || base+int(p.NumUsedRegisters) > len(s.array) || p.IsVarArg != 0 {
			break
		}
		callee.Fn, callee.base, callee.results, callee.want, callee.flags = fn, base, int32(base-1), int16(in.N), 0
		f, s.frame, code, pc, r = callee, callee, p.Code, 0, s.array[base:]
		for ; count < int(p.NumParameters); count++ {
			r[count] = lua.LNil
		}
		goto next
	case OpReturn:
		s := rt.stack
		if s.open != nil && s.open.index >= f.base {
			s.closeUpvalues(f.base)
		}
		exits := f.flags&returnsToGo != 0
		if in.N == 1 && f.want == 1 {
			s.array[f.results], s.frame = r[in.A], f.Parent
		} else if in.N == AllValues {
			s.leave(f, f.base+int(in.A), s.top-f.base-int(in.A))
		} else {
			s.leave(f, f.base+int(in.A), int(in.N))
		}
		if f = f.Parent; exits {
			return
		}
		goto resumeLua
	case OpClosure:
		r[in.A] = rt.closure(f, ProtoOf(f.Fn.Proto).Children[in.N])
		goto next
	case OpClose:
		if s := rt.stack; len(s.closing) == 0 {
			s.closeUpvalues(f.base + int(in.A))
			goto next
		}
	case opStep:
		f.Pc = pc
		rt.step(f)
		// The rare way of a call reports it, and gives the callee its steps.
		if in, r = &ProtoOf(f.Fn.Proto).Code[pc-1], rt.stack.array[f.base:]; in.Code != OpCall && in.Code != OpTailCall {
			goto dispatch
		}
	}
rare:
	f.Pc = pc
	rt.rare(f, in)
	goto resume

arithmetic:
	v = rt.arithNumbers(Op(in.Code-OpAdd), r[in.B], in.operand(r, in.C))
setIfFound:
	if v == nil {
		goto rare
	}
	r[in.A] = v
	goto next

setInteger:
	if uint64(i-leastSmall) < uint64(len(smallIntegers)) {
		r[in.A] = intAt(&smallIntegers[i-leastSmall])
		goto next
	}
	if rt.unused == 0 {
		rt.turnPage()
	}
	r[in.A] = intAt(rt.write(i))
	goto next
setFloat:
	if rt.unused == 0 {
		rt.turnPage()
	}
	r[in.A] = floatAt(rt.write(int64(math.Float64bits(x))))
	goto next

compare:
	if order, ok := comparePlain(r[in.A], in.operand(r, in.B)); ok {
		test = order.satisfies(in.Code)
	} else {
		goto rare
	}
branch:
	if test == (in.C != 0) {
		pc = int(in.N)
	}
	goto next

jumpBack:
	if rt.fuel--; rt.fuel >= 0 {
		pc = int(in.N)
		goto next
	}
	f.Pc = pc
	rt.stack.cover(f)
	rt.poll()
	f.Pc = int(in.N)
	goto resume
}

func integers(a, b lua.LValue) (_, _ int64, ok bool) {
	if i, ok := a.(Int); ok {
		if j, ok := b.(Int); ok {
			return int64(i), int64(j), true
		}
	}
	return 0, 0, false
}

func floats(a, b lua.LValue) (_, _ float64, ok bool) {
	if x, ok := a.(lua.LNumber); ok {
		if y, ok := b.(lua.LNumber); ok {
			return float64(x), float64(y), true
		}
	}
	return 0, 0, false
}

func isFalse(v lua.LValue) bool {
	if truth, ok := v.(lua.LBool); ok {
		return !bool(truth)
	}
	return isNil(v)
}
