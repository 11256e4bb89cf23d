package stdlib

import (
	"math"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

var mathLibrary = &vm.Library{
	Name: "math",
	Functions: vm.Functions{
		"abs": mathAbs, "acos": unary(math.Acos), "asin": unary(math.Asin), "atan": mathAtan, "ceil": mathCeil,
		"cos": unary(math.Cos), "deg": unary(degrees), "exp": unary(math.Exp), "floor": mathFloor, "fmod": mathFmod,
		"log": mathLog, "max": mathMax, "min": mathMin, "modf": mathModf, "rad": unary(radians),
		"random": mathRandom, "randomseed": mathRandomSeed, "sin": unary(math.Sin), "sqrt": unary(math.Sqrt),
		"tan": unary(math.Tan), "tointeger": mathToInteger, "type": mathType, "ult": mathUlt,

		"atan2": mathAtan, "cosh": unary(math.Cosh), "frexp": mathFrexp, "ldexp": mathLdexp, "log10": unary(log10),
		"pow": mathPow, "sinh": unary(math.Sinh), "tanh": unary(math.Tanh),
	},
	Leaves: mathLeaves,
	Constants: map[string]lua.LValue{
		"huge": lua.LNumber(math.Inf(1)), "pi": lua.LNumber(math.Pi),
		"maxinteger": vm.Int(math.MaxInt64), "mininteger": vm.Int(math.MinInt64),
	},
}

func unary(f func(float64) float64) lua.LGFunction {
	return func(L *lua.LState) int { return pushFloat(L, f(vm.CheckFloat(L, 1))) }
}

func degrees(x float64) float64 { return x * (180 / math.Pi) }
func radians(x float64) float64 { return x * (math.Pi / 180) }

// log10 is exact for powers of ten, unlike Go's, since programs count digits with it.
func log10(x float64) float64 {
	result := math.Log10(x)
	if nearest := math.Round(result); math.Abs(nearest) <= 308 && math.Pow10(int(nearest)) == x {
		return nearest
	}
	return result
}

// wholeValue makes a float with no fraction an integer, if one can hold it.
func wholeValue(L *lua.LState, f float64) lua.LValue {
	if f >= -(1<<63) && f < 1<<63 {
		return vm.BoxInteger(L, int64(f))
	}
	return vm.Float(L, f)
}

func pushWhole(L *lua.LState, f float64) int { return push(L, wholeValue(L, f)) }

func mathFloor(L *lua.LState) int {
	if i, ok := vm.Arg(L, 1).(vm.Int); ok {
		return push(L, i)
	}
	return pushWhole(L, math.Floor(vm.CheckFloat(L, 1)))
}

func mathCeil(L *lua.LState) int {
	if i, ok := vm.Arg(L, 1).(vm.Int); ok {
		return push(L, i)
	}
	return pushWhole(L, math.Ceil(vm.CheckFloat(L, 1)))
}

func mathAbs(L *lua.LState) int {
	if i, ok := vm.Arg(L, 1).(vm.Int); ok {
		return push(L, max(i, -i))
	}
	return pushFloat(L, math.Abs(vm.CheckFloat(L, 1)))
}

func mathFmod(L *lua.LState) int {
	i, wholeA := vm.AsInteger(vm.Arg(L, 1))
	j, wholeB := vm.AsInteger(vm.Arg(L, 2))
	if !wholeA || !wholeB {
		return pushFloat(L, vm.Remainder(vm.CheckFloat(L, 1), vm.CheckFloat(L, 2)))
	}
	if j == 0 {
		vm.ArgError(L, 2, "zero")
	}
	return vm.PushInteger(L, i%j)
}

func mathModf(L *lua.LState) int {
	if i, ok := vm.Arg(L, 1).(vm.Int); ok {
		return vm.Return(L, i, lua.LNumber(0))
	}
	x := vm.CheckFloat(L, 1)
	whole, fraction := math.Trunc(x), 0.0
	if x != whole {
		fraction = x - whole
	}
	return pushWhole(L, whole) + pushFloat(L, fraction)
}

func mathAtan(L *lua.LState) int {
	return pushFloat(L, math.Atan2(vm.CheckFloat(L, 1), vm.Opt(L, 2, vm.CheckFloat, 1)))
}

func mathLog(L *lua.LState) int {
	x := vm.CheckFloat(L, 1)
	if vm.Arg(L, 2) == lua.LNil {
		return pushFloat(L, math.Log(x))
	}
	switch base := vm.CheckFloat(L, 2); base {
	case 2:
		return pushFloat(L, math.Log2(x))
	case 10:
		return pushFloat(L, log10(x))
	default:
		return pushFloat(L, math.Log(x)/math.Log(base))
	}
}

func mathMin(L *lua.LState) int {
	least := vm.CheckAny(L, 1)
	for i := 2; i <= L.GetTop(); i++ {
		if next := vm.Arg(L, i); vm.Less(L, next, least) {
			least = next
		}
	}
	return push(L, least)
}

func mathMax(L *lua.LState) int {
	most := vm.CheckAny(L, 1)
	for i := 2; i <= L.GetTop(); i++ {
		if next := vm.Arg(L, i); vm.Less(L, most, next) {
			most = next
		}
	}
	return push(L, most)
}

func mathToInteger(L *lua.LState) int {
	if i, ok := vm.ToInteger(vm.CheckAny(L, 1)); ok {
		return vm.PushInteger(L, i)
	}
	return push(L, lua.LNil)
}

func mathType(L *lua.LState) int {
	value := vm.CheckAny(L, 1)
	if _, whole := vm.AsInteger(value); whole {
		return push(L, lua.LString("integer"))
	} else if vm.IsNumber(value) {
		return push(L, lua.LString("float"))
	}
	return push(L, lua.LNil)
}

func mathUlt(L *lua.LState) int {
	return push(L, lua.LBool(uint64(vm.CheckInteger(L, 1)) < uint64(vm.CheckInteger(L, 2))))
}

func mathPow(L *lua.LState) int {
	return pushFloat(L, vm.FloatArith(vm.Pow, vm.CheckFloat(L, 1), vm.CheckFloat(L, 2)))
}

func mathFrexp(L *lua.LState) int {
	fraction, exponent := math.Frexp(vm.CheckFloat(L, 1))
	return pushFloat(L, fraction) + pushCount(L, exponent)
}

func mathLdexp(L *lua.LState) int {
	return pushFloat(L, math.Ldexp(vm.CheckFloat(L, 1), int(int32(vm.CheckInteger(L, 2)))))
}
