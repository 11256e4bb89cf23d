package compiler

import (
	"math"

	"luanet/luabind/internal/lua/syntax"
)

// literal is a value known at compile time: a bool, int64, float64, string or nilLiteral. Here,
// unlike at run time, integers and floats are apart. A nil literal means that the value is not known.
type literal any

type nilLiteral struct{}

func isTrue(value literal) bool { return value != false && value != nilLiteral{} }

// fold returns the value of an expression, if that is known and cannot fail.
func (f *function) fold(e syntax.Expr) literal {
	switch e := e.(type) {
	case *syntax.Nil:
		return nilLiteral{}
	case *syntax.Bool:
		return e.Value
	case *syntax.Integer:
		return e.Value
	case *syntax.Float:
		return e.Value
	case *syntax.String:
		return e.Value
	case *syntax.Paren:
		return f.fold(e.Inner)
	case *syntax.Name:
		return f.unit.constants[e.Local]
	case *syntax.Unary:
		return foldUnary(e.Op, f.fold(e.Operand))
	case *syntax.Binary:
		right := f.fold(e.Right)
		if right == nil {
			return nil
		}
		// Each level of a long chain asks about all that is below it.
		value, seen := f.unit.folded[e]
		if !seen {
			value = foldBinary(e.Op, f.fold(e.Left), right)
			f.unit.folded[e] = value
		}
		return value
	}
	return nil
}

func foldUnary(op syntax.Operator, operand literal) literal {
	if operand != nil && op == syntax.Not {
		return !isTrue(operand)
	}
	switch n := operand.(type) {
	case int64:
		if op == syntax.Neg {
			return -n
		}
		if op == syntax.BitNot {
			return ^n
		}
	case float64:
		if op == syntax.Neg {
			return -n
		}
	}
	return nil
}

func foldBinary(op syntax.Operator, left, right literal) literal {
	a, leftIsInteger := left.(int64)
	b, rightIsInteger := right.(int64)
	if leftIsInteger && rightIsInteger && op != syntax.Div && op != syntax.Pow {
		return foldIntegers(op, a, b)
	}
	x, leftIsNumber := asFloat(left)
	y, rightIsNumber := asFloat(right)
	if !leftIsNumber || !rightIsNumber {
		return nil
	}
	switch op {
	case syntax.Add:
		return x + y
	case syntax.Sub:
		return x - y
	case syntax.Mul:
		return x * y
	case syntax.Div:
		return x / y
	case syntax.FloorDiv:
		return math.Floor(x / y)
	case syntax.Pow:
		return math.Pow(x, y)
	}
	return nil
}

func foldIntegers(op syntax.Operator, a, b int64) literal {
	switch op {
	case syntax.Add:
		return a + b
	case syntax.Sub:
		return a - b
	case syntax.Mul:
		return a * b
	case syntax.BitAnd:
		return a & b
	case syntax.BitOr:
		return a | b
	case syntax.BitXor:
		return a ^ b
	}
	// Negative operands round and shift by rules that are left to run time.
	switch {
	case op == syntax.ShiftLeft && b >= 0:
		return a << b
	case op == syntax.ShiftRight && b >= 0:
		return int64(uint64(a) >> b)
	case op == syntax.FloorDiv && a >= 0 && b > 0:
		return a / b
	case op == syntax.Mod && a >= 0 && b > 0:
		return a % b
	}
	return nil
}

func asFloat(value literal) (float64, bool) {
	if n, ok := value.(int64); ok {
		return float64(n), true
	}
	x, ok := value.(float64)
	return x, ok
}
