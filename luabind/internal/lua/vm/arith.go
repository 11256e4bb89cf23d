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

// Event returns the name of the operator's metamethod.
func (op Op) Event() string {
	return [...]string{
		"__add", "__sub", "__mul", "__div", "__mod", "__pow", "__unm", "__idiv",
		"__band", "__bor", "__bxor", "__shl", "__shr", "__bnot",
	}[op]
}

// Arith applies op as Lua 5.4 does, with exact integers, numeric strings and
// metamethods. A unary operator gets its operand twice.
func Arith(L *lua.LState, op Op, a, b lua.LValue) lua.LValue {
	if result, ok := ArithNumbers(L, op, a, b); ok {
		return result
	}
	x, numericA := ToNumber(a)
	y, numericB := ToNumber(b)
	for _, operand := range [2]lua.LValue{a, b} {
		// The string metatable's own handlers lead back here.
		if handler := Metafield(L, operand, op.Event()); handler != lua.LNil && handler != arithHandlers[op] {
			return Apply(L, handler, a, b)
		}
	}
	if numericA && numericB {
		if result, ok := ArithNumbers(L, op, x, y); ok {
			return result
		}
		slot := 0
		if _, whole := ToInteger(x); whole {
			slot = 1
		}
		operandFault(L, "number", slot, " has no integer representation")
	}
	action := "perform arithmetic on"
	if op >= BAnd {
		action = "perform bitwise operation on"
	} else if a.Type() == lua.LTString || b.Type() == lua.LTString {
		Raise(L, "attempt to %s a '%s' with a '%s'", op.Event()[2:], TypeName(a), TypeName(b))
	}
	if numericA {
		operandError(L, action, b, 1)
	}
	operandError(L, action, a, 0)
	return nil
}

// ArithNumbers applies op if a and b are numbers that it accepts.
func ArithNumbers(L *lua.LState, op Op, a, b lua.LValue) (lua.LValue, bool) {
	i, wholeA := AsInteger(a)
	j, wholeB := AsInteger(b)
	if !wholeA || !wholeB || op == Div || op == Pow {
		if !IsNumber(a) || !IsNumber(b) {
			return nil, false
		}
		if op < BAnd {
			x, _ := ToFloat(a)
			y, _ := ToFloat(b)
			return Number(L, FloatArith(op, x, y)), true
		}
		i, wholeA = ToInteger(a)
		if j, wholeB = ToInteger(b); !wholeA || !wholeB {
			return nil, false
		}
	}
	if j == 0 && op == IDiv {
		Raise(L, "attempt to divide by zero")
	} else if j == 0 && op == Mod {
		Raise(L, "attempt to perform 'n%%0'")
	}
	return BoxInteger(L, IntArith(op, i, j)), true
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
	case BAnd:
		return i & j
	case BOr:
		return i | j
	case BXor:
		return i ^ j
	case BNot:
		return ^i
	}
	if (op == Shl) == (j >= 0) {
		return int64(uint64(i) << magnitude(j))
	}
	return int64(uint64(i) >> magnitude(j))
}

func magnitude(i int64) uint64 {
	if i < 0 {
		return -uint64(i)
	}
	return uint64(i)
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
		return math.Pow(x, y)
	case IDiv:
		return math.Floor(x / y)
	case Mod:
		rest := math.Mod(x, y)
		if rest != 0 && (rest < 0) != (y < 0) {
			rest += y
		}
		return rest
	}
	return -x
}

// arithHandlers are the metamethods through which the VM's own opcodes reach Arith.
var arithHandlers [BNot + 1]lua.LValue

// intMetatable is shared by all services, and hidden from Lua code.
var intMetatable = NewTable(0, 0)

func init() {
	for op := Add; op <= BNot; op++ {
		arithHandlers[op] = Operator(op.Event()[2:], func(L *lua.LState) int {
			a, b := Arg(L, 1), Arg(L, 2)
			if op == Unm || op == BNot {
				b = a
			}
			L.Push(Arith(L, op, a, b))
			return 1
		})
		SetString(intMetatable, op.Event(), arithHandlers[op])
	}
}

// Function returns the Operator that applies op to its arguments: the string metatable's handler for op.
func (op Op) Function() lua.LValue { return arithHandlers[op] }
