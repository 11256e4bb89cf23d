package pack

import (
	"encoding/binary"
	"math"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
)

type encoder struct {
	L        *lua.LState // nil for values that have been through Snapshot, and so cannot fail
	pointers *Pointers   // nil for bytes that leave the node
	// local is set when such bytes would need a pointer.
	local  bool
	out    []byte
	lent   []*vm.Light
	tables int
}

// Encode returns the bytes of values, which the caller keeps on its stack.
func Encode(L *lua.LState, values []lua.LValue) string {
	return encode(L, values, pointersOf(L))
}

// EncodeForExport is Encode for another node. It raises for a light userdata other than a null.
func EncodeForExport(L *lua.LState, values []lua.LValue) string { return encode(L, values, nil) }

func encode(L *lua.LState, values []lua.LValue, pointers *Pointers) string {
	e := encoder{L: L, pointers: pointers, out: make([]byte, 0, 64)}
	// A __pairs function may move the stack that values points into.
	for _, value := range slices.Clone(values) {
		e.value(value, 0)
	}
	if e.checkSize(0); e.local {
		vm.Raise(L, "the message holds a pointer, which means nothing on another node")
	}
	vm.Charge(L, len(e.out))
	return e.result()
}

func (e *encoder) result() string {
	if e.lent != nil {
		return keeping(e.out, e.lent)
	}
	return vm.Bytes(e.out)
}

func (e *encoder) head(kind, cookie int) { e.out = append(e.out, byte(kind|cookie<<cookieShift)) }

func (e *encoder) checkSize(more int) {
	if len(e.out)+more > MaxSize {
		vm.Raise(e.L, "serialize can't pack a message larger than %d MiB", MaxSize>>20)
	}
}

func (e *encoder) value(v lua.LValue, depth int) {
	if depth > MaxDepth {
		vm.Raise(e.L, "serialize can't pack too depth table: more than %d levels, or a table that contains itself", MaxDepth)
	}
	switch v := v.(type) {
	case *lua.LNilType:
		e.head(kindNil, 0)
	case lua.LBool:
		if v {
			e.head(kindBoolean, 1)
		} else {
			e.head(kindBoolean, 0)
		}
	case lua.LNumber:
		e.head(kindNumber, numberFloat)
		e.out = binary.LittleEndian.AppendUint64(e.out, math.Float64bits(float64(v)))
	case vm.Int:
		e.integer(int64(v))
	case lua.LString:
		e.text(string(v))
	case *vm.Light:
		e.pointer(v)
	case *lua.LTable:
		e.table(v, depth+1)
	default:
		vm.Raise(e.L, "Unsupport type %s to serialize", vm.TypeName(v))
	}
}

func (e *encoder) pointer(light *vm.Light) {
	var id uint64
	switch {
	case light.Value == nil:
	case e.pointers == nil:
		e.local = true
	default:
		id, e.lent = e.pointers.lend(light), append(e.lent, light)
		if data, _ := light.Value.(string); e.L != nil {
			vm.Charge(e.L, len(data))
		}
	}
	e.head(kindPointer, 0)
	e.out = binary.LittleEndian.AppendUint64(e.out, id)
}

func (e *encoder) integer(i int64) {
	switch {
	case i == 0:
		e.head(kindNumber, numberZero)
	case i != int64(int32(i)):
		e.head(kindNumber, numberInt64)
		e.out = binary.LittleEndian.AppendUint64(e.out, uint64(i))
	case i < 0 || i > math.MaxUint16:
		e.head(kindNumber, numberInt32)
		e.out = binary.LittleEndian.AppendUint32(e.out, uint32(i))
	case i > math.MaxUint8:
		e.head(kindNumber, numberUint16)
		e.out = binary.LittleEndian.AppendUint16(e.out, uint16(i))
	default:
		e.head(kindNumber, numberUint8)
		e.out = append(e.out, byte(i))
	}
}

func (e *encoder) text(s string) {
	e.checkSize(len(s))
	switch {
	case len(s) <= maxCookie:
		e.head(kindShortString, len(s))
	case len(s) <= math.MaxUint16:
		e.head(kindLongString, 2)
		e.out = binary.LittleEndian.AppendUint16(e.out, uint16(len(s)))
	default:
		e.head(kindLongString, 4)
		e.out = binary.LittleEndian.AppendUint32(e.out, uint32(len(s)))
	}
	if e.L == nil {
		e.out = append(e.out, s...)
	} else {
		e.out = vm.AppendText(e.L, e.out, s)
	}
}

func (e *encoder) table(t *lua.LTable, depth int) {
	e.checkSize(0)
	if e.tables++; e.L != nil {
		vm.PollAt(e.L, e.tables)
	}
	if pairsHandler(t) != lua.LNil {
		e.listed(t, depth)
		return
	}
	length := vm.RawLen(t)
	e.head(kindTable, min(length, maxCookie))
	if length >= maxCookie {
		e.integer(int64(length))
	}
	for i := range int64(length) {
		e.value(vm.GetInt(t, i+1), depth)
	}
	array := vm.Array(t)
	for i := length; i < len(array); i++ {
		if array[i] != lua.LNil {
			e.integer(int64(i + 1))
			e.value(array[i], depth)
		}
	}
	vm.ForEachHashed(t, func(key, value lua.LValue) {
		if i, whole := vm.AsInteger(key); !whole || i < 1 || i > int64(length) {
			e.value(key, depth)
			e.value(value, depth)
		}
	})
	e.head(kindNil, 0)
}

func pairsHandler(t *lua.LTable) lua.LValue {
	if mt := vm.TableMetatable(t); mt != nil {
		return vm.GetString(mt, "__pairs")
	}
	return lua.LNil
}

// listed packs what a __pairs metamethod yields.
func (e *encoder) listed(t *lua.LTable, depth int) {
	e.head(kindTable, 0)
	codec.Pairs(e.L, t, func(key, value lua.LValue) {
		e.checkSize(0)
		e.value(key, depth)
		e.value(value, depth)
	})
	e.head(kindNil, 0)
}
