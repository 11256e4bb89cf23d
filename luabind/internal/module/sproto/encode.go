package sproto

import (
	"encoding/binary"
	"math"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
)

type encoder struct {
	L     *lua.LState
	out   []byte
	depth int
	vm.Pacer
}

func newEncoder(L *lua.LState) encoder { return encoder{L: L, out: make([]byte, 0, 128)} }

// A place names a value in errors. Its index is 0 outside an array.
type place struct {
	owner *structType
	*field
	index int
}

func (e *encoder) refuse(at place, value lua.LValue, wanted string) {
	vm.Raise(e.L, "%s.%s[%d] is not %s (Is a %s)", at.owner.name, at.name.String(), at.index, wanted, vm.TypeName(value))
}

// message appends a whole message. A type with no fields needs no table.
func (e *encoder) message(t *structType, source lua.LValue) {
	if len(t.fields) > 0 && !codec.Indexable(e.L, source) {
		vm.Raise(e.L, "%s is not a table (Is a %s)", t.name, vm.TypeName(source))
	}
	e.table(t, source)
}

func (e *encoder) table(t *structType, source lua.LValue) {
	var room [16]lua.LValue
	values := room[:0]
	for i := range t.fields {
		values = append(values, codec.Field(e.L, source, t.fields[i].name))
	}
	e.record(t, values)
}

// record appends a struct, given a value or nil for each field.
func (e *encoder) record(t *structType, values []lua.LValue) {
	if e.depth++; e.depth > maxDepth && len(t.fields) > 0 {
		vm.Raise(e.L, "The table is too deep: %s is inside %d others", t.name, maxDepth)
	}
	header, nextTag := len(e.out), 0
	e.out = append(e.out, 0, 0)
	for i, value := range values {
		if value != lua.LNil {
			if absent := t.fields[i].tag - nextTag; absent > 0 {
				e.out = binary.LittleEndian.AppendUint16(e.out, skipWord(absent))
			}
			e.out, nextTag = binary.LittleEndian.AppendUint16(e.out, blobWord), t.fields[i].tag+1
		}
	}
	binary.LittleEndian.PutUint16(e.out[header:], uint16((len(e.out)-header)/wordSize-1))
	word := header
	for i, value := range values {
		if value != lua.LNil {
			word += wordSize
			if e.out[word]%2 == 1 {
				word += wordSize
			}
			if inline := e.field(place{t, &t.fields[i], 0}, value); inline != inBlob {
				binary.LittleEndian.PutUint16(e.out[word:], inlineWord(inline))
			}
		}
	}
	e.depth--
}

// field returns value's inline form, or appends its blob and returns inBlob.
func (e *encoder) field(at place, value lua.LValue) int {
	switch {
	case at.array:
		start := e.beginBlob()
		e.array(at, value)
		e.endBlob(start)
	case at.kind == kindBoolean:
		return int(e.boolean(at, value))
	case at.kind == kindInteger || at.kind == kindDouble:
		bits, width := e.number(at, value)
		if at.kind == kindInteger && bits <= maxInline {
			return int(bits)
		}
		e.out = appendNumber(binary.LittleEndian.AppendUint32(e.out, uint32(width)), bits, width)
	default:
		e.object(at, value)
	}
	return inBlob
}

func (e *encoder) beginBlob() int {
	e.out = append(e.out, 0, 0, 0, 0)
	return len(e.out)
}

func (e *encoder) endBlob(start int) {
	e.makeRoom(0)
	binary.LittleEndian.PutUint32(e.out[start-lengthSize:], uint32(len(e.out)-start))
}

func (e *encoder) makeRoom(size int) {
	if len(e.out)+size > maxMessage {
		vm.Raise(e.L, "%v", errTooLarge)
	}
	e.Step(e.L)
}

func appendNumber(out []byte, bits uint64, width int) []byte {
	return binary.LittleEndian.AppendUint64(out, bits)[:len(out)+width]
}

func (e *encoder) boolean(at place, value lua.LValue) byte {
	if value == lua.LTrue {
		return 1
	} else if value != lua.LFalse {
		e.refuse(at, value, "a boolean")
	}
	return 0
}

// number returns the bits of an integer or a double, and how many bytes they need.
func (e *encoder) number(at place, value lua.LValue) (bits uint64, width int) {
	if at.kind == kindDouble || at.scale != 0 {
		f, ok := vm.ToFloat(value)
		if !ok {
			e.refuse(at, value, "a number")
		}
		if at.kind == kindDouble {
			return math.Float64bits(f), 8
		}
		value = lua.LNumber(math.Round(f * at.scale))
	}
	i, ok := vm.ToInteger(value)
	if !ok {
		e.refuse(at, value, "an integer")
	}
	if i == int64(int32(i)) {
		return uint64(i), 4
	}
	return uint64(i), 8
}

// object appends a string or a struct as a blob.
func (e *encoder) object(at place, value lua.LValue) {
	if at.kind == kindString {
		text, ok := value.(lua.LString)
		if !ok {
			e.refuse(at, value, "a string")
		}
		e.makeRoom(lengthSize + len(text))
		e.out = appendBlob(e.out, string(text))
		return
	}
	if len(at.of.fields) > 0 && !codec.Indexable(e.L, value) {
		e.refuse(at, value, "a table")
	}
	start := e.beginBlob()
	e.table(at.of, value)
	e.endBlob(start)
}

func (e *encoder) array(at place, list lua.LValue) {
	if list.Type() != lua.LTTable && vm.Metafield(e.L, list, "__pairs") == lua.LNil {
		vm.Raise(e.L, "%s.%s(1) should be a table or an userdata with metamethods (Is a %s)",
			at.owner.name, at.name.String(), vm.TypeName(list))
	}
	if at.key != noKey {
		e.keyed(at, list)
		return
	}
	// Numbers all take the width of the widest, so they wait here.
	var room [16]uint64
	numbers, widest := room[:0], 0
	for at.index = 1; ; at.index++ {
		item := codec.Item(e.L, list, at.index)
		if item == lua.LNil {
			break
		}
		switch at.kind {
		case kindBoolean:
			e.out = append(e.out, e.boolean(at, item))
		case kindInteger, kindDouble:
			bits, width := e.number(at, item)
			numbers, widest = append(numbers, bits), max(widest, width)
		default:
			e.object(at, item)
		}
		e.makeRoom(len(numbers) * widest)
	}
	if len(numbers) > 0 {
		e.out = append(e.out, byte(widest))
	}
	for _, bits := range numbers {
		e.out = appendNumber(e.out, bits, widest)
	}
}

func (e *encoder) keyed(at place, entries lua.LValue) {
	codec.Pairs(e.L, entries, func(key, value lua.LValue) {
		if at.index++; at.isMap {
			start := e.beginBlob()
			e.record(at.of, []lua.LValue{key, value})
			e.endBlob(start)
		} else {
			e.object(at, value)
		}
	})
}
