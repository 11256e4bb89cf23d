package cjson

import (
	"math"
	"strconv"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host/pack"
	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
)

type encoder struct {
	*settings
	L     *lua.LState
	out   []byte
	depth int
	// entries holds the keys and values of the tables being written, so that a finalizer cannot disturb the walk.
	entries []lua.LValue
	vm.Pacer
}

func (s *settings) encode(L *lua.LState) int {
	checkOneArgument(L)
	e := encoder{settings: s, L: L, out: make([]byte, 0, 128), entries: make([]lua.LValue, 0, 24)}
	if value := vm.Arg(L, 1); !e.skips(value) {
		e.value(value)
	}
	return codec.PushBytes(L, e.out)
}

func (e *encoder) refuse(value lua.LValue, reason string) {
	vm.Raise(e.L, "Cannot serialise %s: %s", vm.TypeName(value), reason)
}

func (e *encoder) skips(value lua.LValue) bool {
	return e.skipUnsupported && value != pack.Null && value != emptyArray &&
		(vm.TypeOf(value) == lua.LTFunction || vm.TypeOf(value) == lua.LTUserData || vm.TypeOf(value) == lua.LTThread)
}

func (e *encoder) value(value lua.LValue) {
	switch v := value.(type) {
	case lua.LString:
		e.text(string(v))
	case lua.LNumber, vm.Int:
		e.number(value)
	case lua.LBool:
		e.out = strconv.AppendBool(e.out, bool(v))
	case *lua.LTable:
		if e.depth++; e.depth > e.encodeDepth || e.depth+e.waiting > depthCeiling {
			vm.Raise(e.L, "Cannot serialise, excessive nesting (%d)", e.depth)
		}
		e.table(v)
		e.depth--
	default:
		switch value {
		case lua.LNil, pack.Null:
			e.out = append(e.out, "null"...)
		case emptyArray:
			e.out = append(e.out, "[]"...)
		default:
			e.refuse(value, "type not supported")
		}
	}
}

// escapes holds the letter that follows the backslash, for each byte that needs one.
var escapes = func() (letters [256]byte) {
	for c := range 0x20 {
		letters[c] = 'u'
	}
	letters[0x7f] = 'u'
	for i := range len(escapedBytes) {
		letters[escapedBytes[i]] = escapeLetters[i]
	}
	return letters
}()

const escapedBytes, escapeLetters = "\"\\/\b\f\n\r\t", "\"\\/bfnrt"

func (e *encoder) text(text string) {
	const hexDigits = "0123456789abcdef"
	out, copied := append(e.out, '"'), 0
	for i := range len(text) {
		c := text[i]
		if letter := escapes[c]; letter != 0 && (c != '/' || e.escapeSlash) {
			out, copied = append(append(out, text[copied:i]...), '\\', letter), i+1
			if letter == 'u' {
				out = append(out, '0', '0', hexDigits[c>>4], hexDigits[c&15])
			}
			vm.CheckSize(e.L, len(out))
		}
	}
	e.out = append(append(out, text[copied:]...), '"')
}

func (e *encoder) number(value lua.LValue) {
	if i, ok := vm.AsInteger(value); ok {
		e.out = strconv.AppendInt(e.out, i, 10)
		return
	}
	switch f := float64(value.(lua.LNumber)); {
	case !math.IsNaN(f) && !math.IsInf(f, 0):
		e.out = strconv.AppendFloat(e.out, f, 'g', e.precision, 64)
	case e.invalidNumbers == refuseInvalid:
		e.refuse(value, "must not be NaN or Infinity")
	case e.invalidNumbers == nullInvalid:
		e.out = append(e.out, "null"...)
	case f > 0:
		e.out = append(e.out, "Infinity"...)
	case f < 0:
		e.out = append(e.out, "-Infinity"...)
	default:
		e.out = append(e.out, "NaN"...)
	}
}

func (e *encoder) table(t *lua.LTable) {
	t = vm.Shown(e.L, t)
	metatable := vm.TableMetatable(t)
	if metatable == e.arrayMetatable {
		e.array(t, int64(vm.RawLen(t)), true)
		return
	}
	if metatable != nil && vm.GetString(metatable, "__len") != lua.LNil {
		length, _ := vm.ToInteger(e.withMetamethod(func() lua.LValue { return vm.Len(e.L, t) }))
		e.array(t, length, false)
		return
	}
	first := len(e.entries)
	collect := func(key, value lua.LValue) { e.entries = append(e.entries, key, value) }
	vm.ForEachHashed(t, collect)
	length := e.arrayLength(t, e.entries[first:])
	switch {
	case length > 0 || length == 0 && (!e.emptyAsObject || metatable == e.emptyArrayMetatable):
		e.array(t, length, metatable == nil)
	case metatable == e.emptyArrayMetatable:
		e.array(t, int64(vm.RawLen(t)), true)
	default:
		if len(vm.Array(t)) > 0 {
			e.entries = e.entries[:first]
			vm.ForEach(t, collect)
		}
		e.object(e.entries[first:])
	}
	e.entries = e.entries[:first]
}

// withMetamethod counts this encode's depth against any that the metamethod starts.
func (e *encoder) withMetamethod(get func() lua.LValue) lua.LValue {
	e.waiting += e.depth
	defer func() { e.waiting -= e.depth }()
	return get()
}

// arrayLength returns t's largest key, or -1 if t is to be an object. Hashed lists its entries outside the array part.
func (e *encoder) arrayLength(t *lua.LTable, hashed []lua.LValue) int64 {
	var length, count int64
	for i := 0; i < len(hashed); i += 2 {
		key, whole := vm.AsInteger(hashed[i])
		if !whole || key < 1 || key > math.MaxInt32 { // larger keys are ids, not places
			return -1
		}
		length, count = max(length, key), count+1
	}
	for i, item := range vm.Array(t) {
		if item != lua.LNil {
			length, count = max(length, int64(i+1)), count+1
		}
	}
	if e.sparseRatio > 0 && length > count*int64(e.sparseRatio) && length > int64(e.sparseSafe) {
		if !e.convertSparse {
			e.refuse(t, "excessively sparse array")
		}
		return -1
	}
	return length
}

func (e *encoder) array(t *lua.LTable, length int64, raw bool) {
	vm.CheckSize(e.L, 2*int(min(length, vm.MaxString)))
	e.out = append(e.out, '[')
	start := len(e.out)
	for i := range length {
		item := vm.GetInt(t, i+1)
		if item == lua.LNil && !raw {
			item = e.withMetamethod(func() lua.LValue { return vm.Index(e.L, t, vm.Integer(i+1)) })
		}
		if !e.skips(item) {
			e.separate(start)
			e.value(item)
		}
	}
	e.close(start, ']')
}

func (e *encoder) object(entries []lua.LValue) {
	e.out = append(e.out, '{')
	start := len(e.out)
	for ; len(entries) > 0; entries = entries[2:] {
		if e.skips(entries[1]) {
			continue
		}
		e.separate(start)
		switch key := entries[0].(type) {
		case lua.LString:
			e.text(string(key))
		case lua.LNumber, vm.Int:
			e.out = append(e.out, '"')
			e.number(key)
			e.out = append(e.out, '"')
		default:
			e.refuse(key, "table key must be a number or string")
		}
		if e.out = append(e.out, ':'); e.indent != "" {
			e.out = append(e.out, ' ')
		}
		e.value(entries[1])
	}
	e.close(start, '}')
}

// separate begins a member of the array or object whose members begin at start.
func (e *encoder) separate(start int) {
	vm.CheckSize(e.L, len(e.out)+e.depth*len(e.indent))
	e.Step(e.L)
	if len(e.out) > start {
		e.out = append(e.out, ',')
	}
	e.newLine(e.depth)
}

func (e *encoder) close(start int, bracket byte) {
	if len(e.out) > start {
		e.newLine(e.depth - 1)
	}
	e.out = append(e.out, bracket)
}

func (e *encoder) newLine(depth int) {
	if e.indent != "" {
		e.out = append(e.out, '\n')
		for range depth {
			e.out = append(e.out, e.indent...)
		}
	}
}
