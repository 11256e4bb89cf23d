package bson

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
)

// maxEncodeDepth also ends the encoding of a table that contains itself.
const maxEncodeDepth = 128

type encoder struct {
	L     *lua.LState
	data  []byte
	path  []step // leads to the value being written
	pacer vm.Pacer
}

// A step is a field's key, or a position in a list counted from 1.
type step struct {
	key      string
	position int
}

// EncodeArguments encodes the arguments from number first on, which are keys and values in turn.
func EncodeArguments(L *lua.LState, first int) []byte {
	last := L.GetTop()
	if (last-first)%2 == 0 {
		vm.Raise(L, "Invalid ordered dict (the last key has no value)")
	}
	e := encoder{L: L}
	start := e.begin()
	for n := first; n < last; n += 2 {
		key, ok := vm.ToString(vm.Arg(L, n))
		if !ok {
			vm.Raise(L, "Argument %d need a string", n-first+1)
		}
		e.element(step{key: key}, vm.Arg(L, n+1))
	}
	e.finish(start)
	return e.data
}

func (e *encoder) fail(format string, args ...any) {
	const stepsShown = 8
	var place strings.Builder
	for _, s := range e.path[:min(len(e.path), stepsShown)] {
		if s.position > 0 {
			fmt.Fprintf(&place, "[%d]", s.position)
		} else {
			fmt.Fprintf(&place, ".%.40s", s.key)
		}
	}
	if len(e.path) > stepsShown {
		place.WriteString("...")
	}
	message := fmt.Sprintf(format, args...)
	if len(e.path) > 0 {
		message += " at " + strconv.Quote(place.String()[1:])
	}
	vm.Raise(e.L, "%s", message)
}

func (e *encoder) uint32(n uint32) { e.data = littleEndian.AppendUint32(e.data, n) }
func (e *encoder) uint64(n uint64) { e.data = littleEndian.AppendUint64(e.data, n) }

// begin leaves room for a document's length, which finish fills in.
func (e *encoder) begin() (start int) {
	if e.data == nil {
		e.data = make([]byte, 0, 128)
	}
	e.uint32(0)
	return len(e.data) - 4
}

func (e *encoder) finish(start int) {
	e.data = append(e.data, 0)
	littleEndian.PutUint32(e.data[start:], uint32(len(e.data)-start))
}

func (e *encoder) document(t *lua.LTable) {
	start := e.begin()
	codec.Pairs(e.L, t, func(key, value lua.LValue) {
		name, ok := key.(lua.LString)
		if vm.IsNumber(key) {
			e.fail("Bson dictionary's key can't be number (%s)", vm.Display(e.L, key))
		} else if !ok {
			e.fail("Invalid key type : %s", vm.TypeName(key))
		}
		e.element(step{key: string(name)}, value)
	})
	e.finish(start)
}

func (e *encoder) element(s step, value lua.LValue) {
	e.pacer.Step(e.L)
	e.path = append(e.path, s)
	kindAt := len(e.data)
	e.data = append(e.data, 0)
	if s.position > 0 {
		e.data = append(strconv.AppendInt(e.data, int64(s.position-1), 10), 0)
	} else if strings.IndexByte(s.key, 0) >= 0 {
		e.fail("Invalid key with a zero byte")
	} else {
		e.text(s.key)
	}
	kind := e.value(value)
	e.data[kindAt] = kind
	vm.CheckSize(e.L, len(e.data))
	e.path = e.path[:len(e.path)-1]
}

// value writes a value and returns its type.
func (e *encoder) value(value lua.LValue) byte {
	if n, ok := vm.AsInteger(value); ok {
		if n == int64(int32(n)) {
			e.uint32(uint32(n))
			return typeInt32
		}
		e.uint64(uint64(n))
		return typeInt64
	}
	switch value := value.(type) {
	case lua.LNumber:
		e.uint64(math.Float64bits(float64(value)))
		return typeDouble
	case lua.LBool:
		e.data = append(e.data, 0)
		if value {
			e.data[len(e.data)-1] = 1
		}
		return typeBoolean
	case lua.LString:
		if kind, payload, ok := untag(string(value)); ok {
			e.special(kind, payload)
			return kind
		}
		e.uint32(uint32(len(value) + 1))
		e.text(string(value))
		return typeString
	case *lua.LTable:
		return e.table(value)
	case *lua.LNilType:
		e.fail("Bson array has a hole (nil), Use bson.null instead")
	}
	data, ok := bytesOf(value)
	if !ok {
		e.fail("Invalid value type : %s", vm.TypeName(value))
	}
	r := reader{L: e.L, data: data, end: len(data)}
	e.data = append(e.data, r.payload(typeDocument)...)
	return typeDocument
}

func (e *encoder) table(t *lua.LTable) byte {
	if len(e.path) > maxEncodeDepth {
		e.fail("Too depth while encoding bson (over %d levels)", maxEncodeDepth)
	}
	e.L.Push(t) // a metamethod may have made it, and others may run the sweep
	kind := byte(typeDocument)
	if length, isList := e.listLength(t); isList {
		kind = typeArray
		start := e.begin()
		for position := 1; position <= length; position++ {
			e.element(step{position: position}, codec.Item(e.L, t, position))
		}
		e.finish(start)
	} else {
		e.document(t)
	}
	e.L.Pop(1)
	return kind
}

// listLength tells a list from a document: by __len, by __pairs, or else by the first key.
func (e *encoder) listLength(t *lua.LTable) (length int, isList bool) {
	if shown := vm.Shown(e.L, t); shown != t {
		length = vm.RawLen(shown) // shared data has __len, whether it is a list or not
		return length, length > 0
	}
	if vm.Metafield(e.L, t, "__len") != lua.LNil {
		length, ok := vm.AsInteger(vm.Len(e.L, t))
		if !ok {
			e.fail("__len should return integer")
		}
		return int(length), true
	}
	if vm.Metafield(e.L, t, "__pairs") != lua.LNil {
		return 0, false
	}
	key, _ := vm.Next(e.L, t, lua.LNil)
	first, _ := vm.AsInteger(key)
	length = vm.RawLen(t)
	return length, first >= 1 && first <= int64(length)
}

// special writes the payload of a tagged string.
func (e *encoder) special(kind byte, payload string) {
	if fault := checkTagged(kind, payload); fault != "" {
		e.fail("%s", fault)
	}
	switch kind {
	case typeDate:
		e.uint64(1000 * uint64(littleEndian.Uint32([]byte(payload))))
	case typeRegex:
		e.text(payload[:len(payload)-1])
	case typeBinary:
		e.uint32(uint32(len(payload) - 1))
		fallthrough
	default:
		e.data = append(e.data, payload...)
	}
}

func (e *encoder) text(text string) {
	if !utf8.ValidString(text) {
		e.checkSurrogates(text)
	}
	e.data = append(append(e.data, text...), 0)
}

// checkSurrogates raises unless text's only fault is surrogate halves, which skynet lets through.
func (e *encoder) checkSurrogates(text string) {
	for rest := text; rest != ""; {
		r, size := utf8.DecodeRuneInString(rest)
		if len(rest) >= 3 && rest[0] == 0xed && rest[1]&0xe0 == 0xa0 && rest[2]&0xc0 == 0x80 {
			size = 3
		} else if r == utf8.RuneError && size == 1 {
			e.fail("Invalid utf8 string (byte %d)", len(text)-len(rest)+1)
		}
		rest = rest[size:]
	}
}
