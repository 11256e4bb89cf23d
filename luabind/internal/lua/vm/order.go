package vm

import lua "github.com/yuin/gopher-lua"

// An Order stands for a function that only returns a < b or a.key < b.key, either
// way round. Most sorts use one, and calling it costs several times what it does.
type Order struct {
	key      lua.LValue // nil to compare the arguments themselves
	reversed bool
}

// OrderOf reports whether fn is such a function, and nothing is watching for its instructions.
func OrderOf(L *lua.LState, fn *lua.LFunction) (order Order, ok bool) {
	if fn.IsG || fn.Proto.NumParameters != 2 || len(stateOf(L).rt.steppers) > 0 {
		return order, false
	}
	code := fn.Proto.Code
	if len(code) > 2 {
		first, second := instruction(code[0]), instruction(code[1])
		if from := first.b(); from <= 1 && readsField(first, from, 2) && readsField(second, 1-from, 3) && first.c() == second.c() {
			return Order{fn.Proto.Constants[first.c()&^constantBit], from == 1}.comparing(code[2:], [2]int{2, 3})
		}
	}
	return order.comparing(code, [2]int{0, 1})
}

func readsField(inst instruction, from, to int) bool {
	isRead := inst.op() == lua.OP_GETTABLE || inst.op() == lua.OP_GETTABLEKS
	return isRead && inst.a() == to && inst.b() == from && inst.c()&constantBit != 0
}

// comparing accepts code that returns whether one of the registers is less than the other.
func (o Order) comparing(code []uint32, registers [2]int) (Order, bool) {
	if len(code) < 4 {
		return o, false
	}
	test, yes, no, exit := instruction(code[0]), instruction(code[1]), instruction(code[2]), instruction(code[3])
	operands := [2]int{test.b(), test.c()}
	if operands != registers {
		o.reversed, operands = !o.reversed, [2]int{test.c(), test.b()}
	}
	is := func(inst instruction, op, b, c int) bool {
		return inst.op() == op && inst.a() == exit.a() && inst.b() == b && inst.c() == c
	}
	return o, test.op() == lua.OP_LT && test.a() == 1 && operands == registers &&
		is(yes, lua.OP_LOADBOOL, 1, 1) && is(no, lua.OP_LOADBOOL, 0, 0) && is(exit, lua.OP_RETURN, 2, 0)
}

// Keys returns the number that the function would compare for each item, negated if it compares
// them the other way round. It returns nil unless all are small numbers.
func (o Order) Keys(L *lua.LState, items []lua.LValue) []float64 {
	keys := make([]float64, len(items))
	for i, item := range items {
		if o.key != nil {
			t, ok := item.(*lua.LTable)
			if !ok {
				return nil
			}
			item = Get(t, o.key)
		}
		number, ok := item.(lua.LNumber)
		if !ok {
			return nil
		}
		if keys[i] = float64(number); o.reversed {
			keys[i] = -keys[i]
		}
		PollAt(L, i)
	}
	return keys
}

// Less gives the function's result, unless that takes a metamethod or is an error.
// The zero Order is the < operator.
func (o Order) Less(a, b lua.LValue) (less, known bool) {
	if o.key != nil {
		first, isTableA := a.(*lua.LTable)
		second, isTableB := b.(*lua.LTable)
		if !isTableA || !isTableB {
			return false, false
		}
		a, b = Get(first, o.key), Get(second, o.key)
	}
	if o.reversed {
		a, b = b, a
	}
	if x, ok := a.(lua.LNumber); ok {
		if y, ok := b.(lua.LNumber); ok {
			return x < y, true
		}
	}
	order, known := comparePlain(a, b)
	return order < 0, known
}
