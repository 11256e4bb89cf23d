package compiler

import (
	"math"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// An instruction can index 2^18 constants. The rest are fetched by vm.OpConstant, from an index
// in two digits, and the last places within reach are kept for those and for it.
const (
	nearConstants = maxBx - vm.ConstantRadix
	maxConstants  = vm.ConstantRadix * vm.ConstantRadix
)

func runtimeValue(value literal) lua.LValue {
	switch value := value.(type) {
	case bool:
		return lua.LBool(value)
	case int64:
		return vm.Integer(value)
	case float64:
		return lua.LNumber(value)
	case string:
		return lua.LString(value)
	}
	return lua.LNil
}

// constant returns the index of a value, which it adds if need be.
func (f *function) constant(value lua.LValue) int {
	key := any(value)
	if n, ok := value.(lua.LNumber); ok {
		key = math.Float64bits(float64(n)) // keeps -0 from 0, and finds NaN
	}
	if index, ok := f.constantIndex[key]; ok {
		return index
	}
	switch len(f.constants) {
	case nearConstants:
		for digit := range vm.ConstantRadix {
			f.constants = append(f.constants, lua.LNumber(digit))
		}
		f.constants = append(f.constants, vm.OpConstant)
		return f.constant(value)
	case maxConstants:
		f.failLimit("constants", maxConstants)
	}
	if text, ok := value.(lua.LString); ok {
		value = lua.LString(f.unit.intern(string(text)))
	}
	f.constantIndex[key] = len(f.constants)
	f.constants = append(f.constants, value)
	return len(f.constants) - 1
}

func (f *function) loadConstant(to int, value lua.LValue) {
	index := f.constant(value)
	if index <= maxBx {
		f.emitBx(lua.OP_LOADK, to, index)
		return
	}
	base := f.free
	f.use(base + 2)
	f.emitBx(lua.OP_LOADK, base, nearConstants+vm.ConstantRadix)
	f.emitBx(lua.OP_LOADK, base+1, nearConstants+index/vm.ConstantRadix)
	f.emitBx(lua.OP_LOADK, base+2, nearConstants+index%vm.ConstantRadix)
	f.emit(lua.OP_CALL, base, 3, 2)
	f.move(to, base)
}

func (f *function) loadLiteral(to int, value literal) {
	switch value := value.(type) {
	case nilLiteral:
		f.emit(lua.OP_LOADNIL, to, to, 0)
	case bool:
		f.emit(lua.OP_LOADBOOL, to, bit(value), 0)
	default:
		f.loadConstant(to, runtimeValue(value))
	}
}

func (f *function) pushConstant(value lua.LValue) int {
	f.loadConstant(f.free, value)
	return f.reserve(1)
}

// constantOperand returns a value as the B or C of an instruction.
func (f *function) constantOperand(value lua.LValue) int {
	if index := f.constant(value); index < constantBit {
		return index | constantBit
	}
	return f.pushConstant(value)
}
