package vm

import (
	"math"

	lua "github.com/yuin/gopher-lua"
)

// Op is an arithmetic or bitwise operator.
type Op uint8

const (
	Add Op = iota
	Sub
	Mul
	Div
	Mod
	Pow
	Unm
	IDiv
	BAnd
	BOr
	BXor
	Shl
	Shr
	BNot
)

var arithEvents = [...]string{
	"__add", "__sub", "__mul", "__div", "__mod", "__pow", "__unm", "__idiv",
	"__band", "__bor", "__bxor", "__shl", "__shr", "__bnot",
}

var arithNames = func() (names [len(arithEvents)]*string) {
	for op, name := range arithEvents {
		names[op] = event(name)
	}
	return names
}()

// Event returns the name of the operator's metamethod.
func (op Op) Event() string { return arithEvents[op] }

// Arith applies op as Lua does, with metamethods. A unary operator gets its operand twice.
func Arith(L *lua.LState, op Op, a, b lua.LValue) lua.LValue {
	if result := RuntimeOf(L).arithNumbers(op, a, b); result != nil {
		return result
	}
	return Apply(L, arithHandler(L, op, a, b), a, b)
}

// arithNumbers returns Go's nil unless a and b are numbers that op accepts.
func (rt *Runtime) arithNumbers(op Op, a, b lua.LValue) lua.LValue {
	if i, j, ok := integers(a, b); ok && op != Div && op != Pow {
		if j == 0 && (op == Mod || op == IDiv) {
			return nil
		}
		return rt.integer(IntArith(op, i, j))
	}
	x, isNumber := asFloat(a)
	y, bothAre := asFloat(b)
	if !isNumber || !bothAre {
		return nil
	}
	if op < BAnd {
		return rt.float(FloatArith(op, x, y))
	}
	i, isWhole := ToInteger(a)
	if j, bothAre := ToInteger(b); isWhole && bothAre {
		return rt.integer(IntArith(op, i, j))
	}
	return nil
}

func asFloat(v lua.LValue) (float64, bool) {
	if i, ok := v.(Int); ok {
		return float64(i), true
	}
	x, ok := v.(lua.LNumber)
	return float64(x), ok
}

// beginOperator is the loop's way into the usual metamethod: a Lua function of two parameters, for a table on the left.
func (rt *Runtime) beginOperator(in *Instruction, left, right lua.LValue) bool {
	mt, ok := tableIn(&left).Metatable.(*lua.LTable)
	if !ok {
		return false
	}
	fn, ok := rt.field(tableOf(mt), arithNames[in.Code-OpAdd]).(*lua.LFunction)
	if !ok || fn.IsG || fn.Proto.NumParameters != 2 {
		return false
	}
	s, f, p := rt.stack, rt.stack.frame, ProtoOf(fn.Proto)
	callee, base := f.next, f.base+int(f.Fn.Proto.NumUsedRegisters)+1
	if callee == nil || base+int(p.NumUsedRegisters) > len(s.array) {
		return false
	}
	s.array[base-1], s.array[base], s.array[base+1] = fn, left, right
	callee.Fn, callee.at, callee.base, callee.results, callee.extra, callee.want, callee.flags = fn, &p.Code[0], base, int32(f.base+int(in.A)), 0, 1, 0
	f.at, s.frame = in, callee
	return true
}

// arithHandler returns the metamethod for operands that arithNumbers has refused, or raises.
func arithHandler(L *lua.LState, op Op, a, b lua.LValue) lua.LValue {
	numbers := IsNumber(a) && IsNumber(b)
	if numbers && op == IDiv {
		Raise(L, "attempt to divide by zero")
	} else if numbers && op == Mod {
		Raise(L, "attempt to perform 'n%%0'")
	}
	if handler := binaryHandler(L, op.Event(), a, b); !isNil(handler) {
		return handler
	}
	culprit, slot := a, 0
	if _, whole := ToInteger(a); IsNumber(a) && (whole || !numbers) {
		culprit, slot = b, 1
	}
	switch {
	case numbers:
		operandFault(L, "number", slot, " has no integer representation")
	case op >= BAnd:
		operandError(L, "perform bitwise operation on", culprit, slot)
	}
	operandError(L, "perform arithmetic on", culprit, slot)
	return nil
}

// IntArith applies any operator but Div and Pow. A divisor must not be zero.
func IntArith(op Op, i, j int64) int64 {
	switch op {
	case Add:
		return i + j
	case Sub:
		return i - j
	case Mul:
		return i * j
	case Mod:
		if rest := i % j; rest == 0 || (rest < 0) == (j < 0) {
			return rest
		}
		return i%j + j
	case IDiv:
		if i%j != 0 && (i < 0) != (j < 0) {
			return i/j - 1
		}
		return i / j
	case Unm:
		return -i
	case BNot:
		return ^i
	}
	return bitwise(op, i, j)
}

func bitwise(op Op, i, j int64) int64 {
	switch op {
	case BAnd:
		return i & j
	case BOr:
		return i | j
	case BXor:
		return i ^ j
	case Shr:
		j = -j
	}
	if j < 0 {
		return int64(uint64(i) >> uint64(-j))
	}
	return i << j
}

// FloatArith applies an operator that is not bitwise.
func FloatArith(op Op, x, y float64) float64 {
	switch op {
	case Add:
		return x + y
	case Sub:
		return x - y
	case Mul:
		return x * y
	case Div:
		return x / y
	case Pow:
		return power(x, y)
	case IDiv:
		return math.Floor(x / y)
	case Mod:
		rest := Remainder(x, y)
		if rest > 0 && y < 0 || rest < 0 && y > 0 {
			rest += y
		}
		return rest
	}
	return -x
}
