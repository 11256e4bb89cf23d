package compiler

import (
	"luanet/luabind/internal/lua/syntax"
	"luanet/luabind/internal/lua/vm"
)

// literal is a value known at compile time: a bool, int64, float64, string or nilLiteral.
// A nil literal means that the value is not known.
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
	x, leftIsNumber := asFloat(left)
	y, rightIsNumber := asFloat(right)
	switch {
	case !leftIsNumber || !rightIsNumber || op < syntax.BitOr || op == syntax.Concat:
	case leftIsInteger && rightIsInteger && op != syntax.Div && op != syntax.Pow:
		if b != 0 || op != syntax.FloorDiv && op != syntax.Mod {
			return vm.IntArith(arithmetic[op], a, b)
		}
	case !op.IsBitwise():
		return vm.FloatArith(arithmetic[op], x, y)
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
