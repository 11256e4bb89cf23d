package compiler

import "luanet/luabind/internal/lua/syntax"

// largeFactor is the least integer literal that makes a product exact: ids are built from such.
const largeFactor = 1000

// Arithmetic is what the compiler knows of the numbers in a chunk.
type Arithmetic struct {
	exact  map[*syntax.Binary]bool
	floats floats
}

// IsExact reports whether a sum or product keeps all 64 bits of an integer result.
func (a Arithmetic) IsExact(e *syntax.Binary) bool { return a.exact[e] }

// IsFloat reports whether Lua 5.4 is sure to give a float, if it gives a number at all.
func (a Arithmetic) IsFloat(e syntax.Expr) bool { return a.floats.is(e) }

// StudyArithmetic picks the products and sums that keep all 64 bits of an integer result. The
// VM's own instructions are faster, but round a result beyond 2^53 unless an operand is already that
// wide. A product is exact if it has a large literal factor, or if it feeds a bit operator, % or //,
// directly or through a local. So is a sum that contains it on the way there or is itself such an
// operand, and so is h = h * 31 + c.
func StudyArithmetic(chunk *syntax.Chunk) Arithmetic {
	known := floats{}
	search := exactSearch{Arithmetic{map[*syntax.Binary]bool{}, known}, map[*syntax.Local]bool{}}
	var assignments []*syntax.Assign
	syntax.Walk(chunk.Main, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Assign:
			assignments = append(assignments, n)
		case *syntax.Unary:
			if n.Op == syntax.BitNot {
				search.feed(n.Operand, true)
			}
		case *syntax.Binary:
			if n.Op.IsBitwise() || n.Op == syntax.Mod || n.Op == syntax.FloorDiv {
				search.feed(n.Left, n.Op.IsBitwise())
				if sum, ok := withoutParens(n.Left).(*syntax.Binary); ok && isSum(sum) && !known.is(n) {
					search.exact[sum] = true // it shares the call of n, which is faster than an instruction
				}
				search.feed(n.Right, n.Op.IsBitwise() && n.Op != syntax.ShiftLeft && n.Op != syntax.ShiftRight)
			} else if n.Op == syntax.Mul && (isLargeFactor(n.Left) || isLargeFactor(n.Right)) && !known.hasOperand(n) {
				search.exact[n] = true
			}
		}
		return true
	})
	// Only one step is followed, or a single % would slow down all the arithmetic that leads to it.
	feeding := search.feeding
	search.feeding = map[*syntax.Local]bool{}
	for local := range feeding {
		search.feed(local.Value, false)
	}
	for _, s := range assignments {
		for i, target := range s.Targets[:min(len(s.Targets), len(s.Values))] {
			if name, ok := target.(*syntax.Name); ok && (feeding[name.Local] || search.accumulates(name, s.Values[i])) {
				search.feed(s.Values[i], false)
			}
		}
	}
	return search.Arithmetic
}

type exactSearch struct {
	Arithmetic
	feeding map[*syntax.Local]bool // locals whose value feeds such an operator
}

// feed marks the arithmetic of an expression whose value must be exact, and reports whether it
// marked any. Sums without a product are marked only if sums is set.
func (s *exactSearch) feed(e syntax.Expr, sums bool) bool {
	switch e := withoutParens(e).(type) {
	case *syntax.Name:
		if e.Local != nil {
			s.feeding[e.Local] = true
		}
	case *syntax.Unary:
		return e.Op == syntax.Neg && s.feed(e.Operand, sums)
	case *syntax.Binary:
		if !isSum(e) && e.Op != syntax.Mul || s.floats.hasOperand(e) {
			return false
		}
		left, right := s.feed(e.Left, sums), s.feed(e.Right, sums)
		if sums || left || right || e.Op == syntax.Mul {
			s.exact[e] = true
			return true
		}
	}
	return false
}

// accumulates reports whether a variable is assigned the step of a hash or of a parsed number: h * 31 + c.
func (s *exactSearch) accumulates(target *syntax.Name, value syntax.Expr) bool {
	sum, ok := withoutParens(value).(*syntax.Binary)
	if !ok || sum.Op != syntax.Add || target.Local != nil && s.floats.is(target.Local.Value) {
		return false
	}
	scales := func(variable, factor syntax.Expr) bool {
		name, isName := variable.(*syntax.Name)
		_, isInteger := initializer(factor).(*syntax.Integer)
		return isName && isInteger && name.Name == target.Name
	}
	product, ok := withoutParens(sum.Left).(*syntax.Binary)
	return ok && product.Op == syntax.Mul && (scales(product.Left, product.Right) || scales(product.Right, product.Left))
}

func isSum(e *syntax.Binary) bool { return e.Op == syntax.Add || e.Op == syntax.Sub }

// initializer looks through a local that keeps the value it was declared with.
func initializer(e syntax.Expr) syntax.Expr {
	e = withoutParens(e)
	if name, ok := e.(*syntax.Name); ok && name.Local != nil && !name.Local.Assigned && name.Local.Value != nil {
		return withoutParens(name.Local.Value)
	}
	return e
}

func isLargeFactor(e syntax.Expr) bool {
	e = initializer(e)
	if negated, ok := e.(*syntax.Unary); ok && negated.Op == syntax.Neg {
		e = negated.Operand
	}
	switch e := e.(type) {
	case *syntax.Integer:
		return e.Value >= largeFactor || e.Value < 0
	case *syntax.Binary: // 1 << 32, or 1000 * 1000
		_, left := e.Left.(*syntax.Integer)
		_, right := e.Right.(*syntax.Integer)
		return left && right && (e.Op == syntax.ShiftLeft || e.Op == syntax.Mul)
	}
	return false
}

// floats remembers which operations are sure to give a float, and so never wrap around.
type floats map[*syntax.Binary]bool

func (known floats) hasOperand(e *syntax.Binary) bool { return known.is(e.Right) || known.is(e.Left) }

func (known floats) is(e syntax.Expr) bool {
	switch e := initializer(e).(type) {
	case *syntax.Float:
		return true
	case *syntax.Unary:
		return e.Op == syntax.Neg && known.is(e.Operand)
	case *syntax.Binary:
		isFloat, seen := known[e]
		if !seen {
			isFloat = e.Op == syntax.Div || e.Op == syntax.Pow || e.Op >= syntax.Add && known.hasOperand(e)
			known[e] = isFloat
		}
		return isFloat
	}
	return false
}
