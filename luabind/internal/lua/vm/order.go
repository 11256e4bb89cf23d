package vm

import (
	"math"

	lua "github.com/yuin/gopher-lua"
)

// An Order stands for a function that only returns a < b or a.key < b.key, either
// way round. Most sorts use one, and calling it costs several times what it does.
type Order struct {
	key      lua.LValue // nil to compare the arguments themselves
	reversed bool
}

// OrderOf reports whether fn is such a function, and nothing is watching for its instructions.
func OrderOf(L *lua.LState, fn *lua.LFunction) (order Order, ok bool) {
	if fn.IsG || fn.Proto.NumParameters != 2 || RuntimeOf(L).watched {
		return order, false
	}
	code, operands := ProtoOf(fn.Proto).Code[1:], [2]uint8{0, 1}
	if len(code) > 2 && code[0].B <= 1 && readsField(code[0], code[0].B, 2) && readsField(code[1], 1-code[0].B, 3) && code[0].K == code[1].K {
		order, operands, code = Order{code[0].K, code[0].B == 1}, [2]uint8{2, 3}, code[2:]
	}
	if len(code) < 4 {
		return order, false
	}
	test, no, yes, exit := code[0], code[1], code[2], code[3]
	if test.Code == OpGreater {
		test.Code, test.A, test.B = OpLess, test.B, test.A
	}
	if [2]uint8{test.A, test.B} != operands {
		order.reversed, test.A, test.B = !order.reversed, test.B, test.A
	}
	return order, test.Code == OpLess && test.K == nil && test.C == 1 && [2]uint8{test.A, test.B} == operands &&
		no.Code == OpFalseSkip && yes.Code == OpConstant && exit == Instruction{Code: OpReturn, A: yes.A, N: 1}
}

func readsField(in Instruction, from, to uint8) bool {
	return (in.Code == OpGetField || in.Code == OpGetIndex) && in.A == to && in.B == from && in.K != nil
}

// Keys returns the number that the function would compare for each item, negated if it compares
// them the other way round. It returns nil unless a float holds each exactly.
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
		number, ok := asFloat(item)
		if !ok || math.Abs(number) >= 1<<53 {
			return nil
		}
		if keys[i] = number; o.reversed {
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
	order, known := comparePlain(a, b)
	return order < 0, known
}
