package vm

import (
	"math"

	lua "github.com/yuin/gopher-lua"
)

// A numeric for has four registers: counter, limit, step and the variable.

// startFor reports whether the loop makes a pass. An integer loop gets its
// very last value as its limit, so that the counter can never wrap around.
func (rt *Runtime) startFor(control []lua.LValue) bool {
	first, step, whole := integers(control[0], control[2])
	if !whole {
		return rt.startFloatFor(control)
	}
	if step == 0 {
		Raise(&rt.state, "'for' step is zero")
	}
	limit, ok := integerLimit(rt.forNumber(control[1], "limit"), step)
	if !ok || step > 0 && first > limit || step < 0 && first < limit {
		return false
	}
	if step > 1 {
		limit -= int64(uint64(limit-first) % uint64(step))
	} else if step < -1 {
		limit += int64(uint64(first-limit) % uint64(-step))
	}
	control[1], control[3] = rt.integer(limit), control[0]
	return true
}

// integerLimit returns false if no integer is within the limit.
func integerLimit(limit lua.LValue, step int64) (int64, bool) {
	x, isFloat := limit.(lua.LNumber)
	if !isFloat {
		return AsInteger(limit)
	}
	rounded := math.Floor(float64(x))
	if step < 0 {
		rounded = math.Ceil(float64(x))
	}
	if i, fits := floatToInteger(rounded); fits {
		return i, true
	} else if x > 0 {
		return math.MaxInt64, step > 0
	}
	return math.MinInt64, step < 0
}

func (rt *Runtime) forNumber(v lua.LValue, role string) lua.LValue {
	number, ok := ToNumber(v)
	if !ok {
		Raise(&rt.state, "bad 'for' %s (number expected, got %s)", role, objectTypeName(&rt.state, v))
	}
	return number
}

func (rt *Runtime) startFloatFor(control []lua.LValue) bool {
	limit, _ := ToFloat(rt.forNumber(control[1], "limit"))
	step, _ := ToFloat(rt.forNumber(control[2], "step"))
	first, _ := ToFloat(rt.forNumber(control[0], "initial value"))
	if step == 0 {
		Raise(&rt.state, "'for' step is zero")
	}
	control[0], control[1], control[2] = rt.float(first), rt.float(limit), rt.float(step)
	control[3] = control[0]
	return !(step > 0 && limit < first || step < 0 && first < limit)
}

func (rt *Runtime) nextFloat(control []lua.LValue) bool {
	counter, limit, _ := floats(control[0], control[1])
	step, _ := control[2].(lua.LNumber)
	if counter += float64(step); step > 0 && counter <= limit || step < 0 && counter >= limit {
		control[0] = rt.float(counter)
		control[3] = control[0]
		return true
	}
	return false
}

// A generic for has an iterator, its state, the control value and a closing value, and then its variables.

// NextFunction is Lua's next, and ItemFunction the iterator of ipairs. The loop steps these two without a call.
var NextFunction, ItemFunction = Flat(Function("next", nil)), Function("ipairs_iterator", nil)

func init() {
	NextFunction.GFunction = func(L *lua.LState) int {
		if key, value := Next(L, CheckTable(L, 1), Arg(L, 2)); !isNil(key) {
			return Return(L, key, value)
		}
		return Return(L, lua.LNil)
	}
	ItemFunction.GFunction = func(L *lua.LState) int {
		key := BoxInteger(L, CheckInteger(L, 2)+1)
		if value := Index(L, Arg(L, 1), key); !isNil(value) {
			return Return(L, key, value)
		}
		return Return(L, lua.LNil)
	}
}

// iterate makes one step of next or ipairs, if it can. The closing
// value of such a loop is nil, so next keeps its place in that register.
func (rt *Runtime) iterate(r []lua.LValue, variables uint8) (more, known bool) {
	_ = r[5]
	fn, _ := r[0].(*lua.LFunction)
	object, ok := r[1].(*lua.LTable)
	if !ok || variables > 2 || tableOf(object).flags&indirect != 0 || rt.watched {
		return false, false
	}
	t := tableOf(object)
	var key, value lua.LValue
	switch fn {
	case ItemFunction:
		i, ok := r[2].(Int)
		if value = t.getInt(int64(i + 1)); !ok || isNil(value) {
			return false, ok && rt.lacks(t, indexEvent)
		}
		key = rt.integer(int64(i + 1))
	case NextFunction:
		place, ok := r[3].(Int)
		if !ok && !isNil(r[3]) {
			return false, false
		}
		var at int
		if key, value, at = rt.next(t, r[2], int(place)); key == nil || isNil(key) {
			return false, key != nil
		}
		r[3] = rt.integer(int64(at))
	default:
		return false, false
	}
	r[2], r[4], r[5] = key, key, value
	return true, true
}
