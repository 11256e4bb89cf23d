package lpeg

import (
	"math"
	"slices"
	"unicode"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

const (
	maxBehind = 255
	nodeCost  = 200 // bytes
)

var library = vm.Library{
	Name: "lpeg",
	Functions: vm.Functions{
		"match": match, "type": patternType, "setmaxstack": setMaxStack, "locale": locale,
		"P": maker(func(L *lua.LState) *node { return checkPattern(L, 1) }),
		"S": maker(set), "R": maker(ranges), "utfR": maker(codePoints), "B": maker(behind), "V": maker(reference),
		"C": wrapper(captureSimple), "Cs": wrapper(captureSubstitution), "Ct": wrapper(captureTable),
		"Cc": maker(constant), "Cp": maker(position), "Carg": maker(argument), "Cb": maker(back),
		"Cg": maker(group), "Cf": maker(fold), "Cmt": maker(matchTime),
	},
	Constants: map[string]lua.LValue{"version": lua.LString("LPeg 1.1.0")},
}

var operators = vm.Library{
	Functions: vm.Functions{
		"__mul": binary(newSequence), "__add": binary(newChoice), "__sub": binary(newDifference),
		"__len": predicate(opAnd), "__unm": predicate(opNot),
		"__pow": maker(repetition), "__div": maker(division), "__mod": maker(accumulator),
	},
	Constants: map[string]lua.LValue{"__name": lua.LString("lpeg-pattern")},
}

// Open pushes lpeg.
func Open(L *lua.LState) int {
	s := vm.Local[settings](vm.RuntimeOf(L))
	if s.metatable == nil {
		s.maxCalls, s.metatable = defaultMaxCalls, operators.New()
	}
	module := library.New()
	vm.SetString(s.metatable, "__index", module)
	return vm.Return(L, module)
}

func (s *settings) References(visit func(lua.LValue)) { visit(s.metatable) }

func (n *node) lua(L *lua.LState) lua.LValue {
	n.object.Metatable = vm.Local[settings](vm.RuntimeOf(L)).metatable
	vm.Charge(L, nodeCost)
	return &n.object
}

func maker(construct func(L *lua.LState) *node) lua.LGFunction {
	return func(L *lua.LState) int { return vm.Return(L, construct(L).lua(L)) }
}

func binary(join func(a, b *node) *node) lua.LGFunction {
	return maker(func(L *lua.LState) *node { return join(checkPattern(L, 1), checkPattern(L, 2)) })
}

func predicate(op operation) lua.LGFunction {
	return maker(func(L *lua.LState) *node { return build(node{op: op, a: checkPattern(L, 1)}) })
}

func wrapper(kind captureKind) lua.LGFunction {
	return maker(func(L *lua.LState) *node { return newCapture(kind, checkPattern(L, 1)) })
}

func newCapture(kind captureKind, inside *node, values ...lua.LValue) *node {
	return build(node{op: opCapture, capture: kind, a: inside, values: values})
}

func checkPattern(L *lua.LState, arg int) *node {
	switch value := vm.Arg(L, arg).(type) {
	case *lua.LTable:
		return newGrammar(L, value)
	case lua.LString:
		return newLiteral(string(value))
	case lua.LNumber, vm.Int:
		count, _ := vm.ToInteger(value)
		return newSkip(int(max(min(count, math.MaxInt32), -math.MaxInt32)))
	case lua.LBool:
		if value {
			return newLiteral("")
		}
		return newSet(byteSet{})
	case *lua.LFunction:
		return build(node{op: opMatchTime, a: newLiteral(""), values: []lua.LValue{value}})
	}
	return vm.CheckObject[*node](L, arg, "lpeg-pattern")
}

func checkRange(L *lua.LState, arg int, low, high int64, complaint string) int {
	value := vm.CheckInteger(L, arg)
	if value < low || value > high {
		vm.ArgError(L, arg, "%s", complaint)
	}
	return int(value)
}

func checkKey(L *lua.LState) lua.LValue {
	if vm.Arg(L, 1) == lua.LNil {
		vm.ArgError(L, 1, "non-nil value expected")
	}
	return vm.Arg(L, 1)
}

func patternType(L *lua.LState) int {
	if asPattern(vm.Arg(L, 1)) != nil {
		return vm.Return(L, lua.LString("pattern"))
	}
	return vm.Return(L, lua.LNil)
}

func setMaxStack(L *lua.LState) int {
	vm.Local[settings](vm.RuntimeOf(L)).maxCalls = checkRange(L, 1, 1, math.MaxInt32, "out of range")
	return 0
}

// classes are those of the C locale, as ranges.
var classes = [][2]string{
	{"alnum", "09AZaz"}, {"alpha", "AZaz"}, {"cntrl", "\x00\x1f\x7f\x7f"}, {"digit", "09"}, {"graph", "!~"}, {"lower", "az"},
	{"print", " ~"}, {"punct", "!/:@[`{~"}, {"space", "\t\r  "}, {"upper", "AZ"}, {"xdigit", "09AFaf"},
}

func locale(L *lua.LState) int {
	t := vm.Opt(L, 1, vm.CheckTable, vm.NewTable(0, len(classes)))
	for _, class := range classes {
		var members byteSet
		for bounds := range slices.Chunk([]byte(class[1]), 2) {
			members.addRange(bounds[0], bounds[1])
		}
		vm.SetIndex(L, t, lua.LString(class[0]), newSet(members).lua(L))
	}
	return vm.Return(L, t)
}

func set(L *lua.LState) *node {
	var members byteSet
	for _, c := range []byte(vm.CheckString(L, 1)) {
		members.addRange(c, c)
	}
	return newSet(members)
}

func ranges(L *lua.LState) *node {
	var members byteSet
	for arg := 1; arg <= L.GetTop(); arg++ {
		bounds := vm.CheckString(L, arg)
		if len(bounds) != 2 {
			vm.ArgError(L, arg, "range must have two characters")
		}
		members.addRange(bounds[0], bounds[1])
	}
	return newSet(members)
}

func codePoints(L *lua.LState) *node {
	low, high := checkRange(L, 1, 0, unicode.MaxRune, "invalid code point"), checkRange(L, 2, 0, unicode.MaxRune, "invalid code point")
	if low > high {
		vm.ArgError(L, 2, "empty range")
	}
	return build(node{op: opCodePoint, min: low, max: high})
}

func behind(L *lua.LState) *node {
	n, m := checkPattern(L, 1), measure{walk: walk{L: L}, lengths: map[*node]int{}}
	length := m.length(n)
	switch {
	case length == variable || n.open:
		vm.ArgError(L, 1, "pattern may not have fixed length")
	case m.captures:
		vm.ArgError(L, 1, "pattern have captures")
	case length > maxBehind:
		vm.ArgError(L, 1, "pattern too long to look behind")
	}
	return build(node{op: opBehind, a: n, min: length})
}

func reference(L *lua.LState) *node {
	return build(node{op: opReference, values: []lua.LValue{checkKey(L)}})
}

func repetition(L *lua.LState) *node {
	n, count := checkPattern(L, 1), checkRange(L, 2, -math.MaxInt32, math.MaxInt32, "out of range")
	if count == -1 {
		return newChoice(n, newLiteral(""))
	} else if count < 0 {
		return build(node{op: opRepeat, a: n, max: -count})
	}
	if n.nullable {
		vm.Raise(L, "loop body may accept empty string")
	}
	return build(node{op: opRepeat, a: n, min: count, max: unbounded})
}

func constant(L *lua.LState) *node {
	if L.GetTop() == 0 {
		return newLiteral("")
	}
	return newCapture(captureConstant, newLiteral(""), slices.Clone(vm.Args(L))...)
}

func position(*lua.LState) *node { return newCapture(capturePosition, newLiteral("")) }

func argument(L *lua.LState) *node {
	n := newCapture(captureArgument, newLiteral(""))
	n.min = checkRange(L, 1, 1, maxIndex, "invalid argument index")
	return n
}

func back(L *lua.LState) *node { return newCapture(captureBack, newLiteral(""), vm.CheckAny(L, 1)) }

func group(L *lua.LState) *node {
	if name := vm.Arg(L, 2); name != lua.LNil {
		return newCapture(captureNamed, checkPattern(L, 1), name)
	}
	return newCapture(captureGroup, checkPattern(L, 1))
}

func fold(L *lua.LState) *node {
	return newCapture(captureFold, checkPattern(L, 1), vm.CheckFunction(L, 2))
}

func accumulator(L *lua.LState) *node {
	return newCapture(captureAccumulator, checkPattern(L, 1), vm.CheckAny(L, 2))
}

func matchTime(L *lua.LState) *node {
	return build(node{op: opMatchTime, a: checkPattern(L, 1), values: []lua.LValue{vm.CheckFunction(L, 2)}})
}

func division(L *lua.LState) *node {
	n := newCapture(captureFunction, checkPattern(L, 1), vm.Arg(L, 2))
	switch operand := vm.Arg(L, 2).(type) {
	case *lua.LFunction:
	case *lua.LTable:
		n.capture = captureQuery
	case lua.LString:
		n.capture, n.text = captureString, string(operand)
	case lua.LNumber, vm.Int:
		n.capture, n.min = captureNumbered, checkRange(L, 2, 0, maxIndex, "invalid number")
	default:
		vm.Raise(L, "unexpected %s as 2nd operand to LPeg '/'", vm.TypeName(operand))
	}
	return n
}
