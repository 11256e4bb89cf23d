package syntax

// Operator is a unary or binary operator.
type Operator uint8

// The operators. Those from Neg on are unary.
const (
	noOperator Operator = iota
	Or
	And
	Less
	Greater
	LessEqual
	GreaterEqual
	NotEqual
	Equal
	BitOr
	BitXor
	BitAnd
	ShiftLeft
	ShiftRight
	Concat
	Add
	Sub
	Mul
	Div
	FloorDiv
	Mod
	Pow
	Neg
	Not
	Length
	BitNot
)

const unaryPrecedence = 11

// IsComparison reports whether the operator is one of < > <= >= ~= ==.
func (op Operator) IsComparison() bool { return op >= Less && op <= Equal }

// IsBitwise reports whether the operator is one of | ~ & << >> or the unary ~.
func (op Operator) IsBitwise() bool { return op >= BitOr && op <= ShiftRight || op == BitNot }

// binaryOperator returns the operator that a token stands for and its precedence, or 0 for none.
func binaryOperator(kind tokenKind) (Operator, int) {
	switch kind {
	case "or":
		return Or, 1
	case "and":
		return And, 2
	case "<":
		return Less, 3
	case ">":
		return Greater, 3
	case "<=":
		return LessEqual, 3
	case ">=":
		return GreaterEqual, 3
	case "~=":
		return NotEqual, 3
	case "==":
		return Equal, 3
	case "|":
		return BitOr, 4
	case "~":
		return BitXor, 5
	case "&":
		return BitAnd, 6
	case "<<":
		return ShiftLeft, 7
	case ">>":
		return ShiftRight, 7
	case "..":
		return Concat, 8
	case "+":
		return Add, 9
	case "-":
		return Sub, 9
	case "*":
		return Mul, 10
	case "/":
		return Div, 10
	case "//":
		return FloorDiv, 10
	case "%":
		return Mod, 10
	case "^":
		return Pow, 12
	}
	return noOperator, 0
}

func unaryOperator(kind tokenKind) Operator {
	switch kind {
	case "-":
		return Neg
	case "not":
		return Not
	case "#":
		return Length
	case "~":
		return BitNot
	}
	return noOperator
}
