package pack

import (
	"math"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// A list's claimed length reserves at most this many slots before its items have been read.
const trustedItems = 4096

type decoder struct {
	L     *lua.LState
	data  string
	at    int
	built vm.Tally
}

// Decode pushes the values that data holds, and returns their count.
func Decode(L *lua.LState, data string) int {
	d, count := decoder{L: L, data: data}, 0
	for ; d.at < len(data); count++ {
		vm.Return(L, d.value(0))
	}
	return count
}

func (d *decoder) refuse(problem string) {
	vm.Raise(d.L, "Invalid serialize stream: %s at byte %d of %d", problem, d.at, len(d.data))
}

func (d *decoder) take(n uint64) string {
	if n > uint64(len(d.data)-d.at) {
		d.refuse("the data ends inside a value")
	}
	d.at += int(n)
	return d.data[d.at-int(n) : d.at]
}

func (d *decoder) unsigned(width int) (u uint64) {
	field := d.take(uint64(width))
	for i := range len(field) {
		u |= uint64(field[i]) << (8 * i)
	}
	return u
}

func (d *decoder) value(depth int) lua.LValue {
	head := int(d.unsigned(1))
	kind, cookie := head&kindMask, head>>cookieShift
	switch {
	case kind == kindNil:
		return lua.LNil
	case depth > MaxDepth:
		d.refuse("tables are nested too deep")
	case kind == kindBoolean:
		return lua.LBool(cookie != 0)
	case kind == kindNumber:
		return d.number(cookie)
	case kind == kindPointer:
		return pointersOf(d.L).redeem(d.unsigned(8))
	case kind == kindShortString:
		return d.text(uint64(cookie))
	case kind == kindLongString && (cookie == 2 || cookie == 4):
		return d.text(d.unsigned(cookie))
	case kind == kindTable:
		return d.table(cookie, depth+1)
	}
	d.refuse("unknown type")
	return nil
}

func (d *decoder) number(cookie int) lua.LValue {
	switch cookie {
	case numberZero, numberUint8, numberUint16:
		return vm.BoxInteger(d.L, int64(d.unsigned(cookie)))
	case numberInt32:
		return vm.BoxInteger(d.L, int64(int32(d.unsigned(4))))
	case numberInt64:
		return vm.Integer(int64(d.unsigned(8)))
	case numberFloat:
		return vm.Float(d.L, math.Float64frombits(d.unsigned(8)))
	}
	d.refuse("unknown number format")
	return nil
}

func (d *decoder) text(length uint64) lua.LValue {
	return d.built.Part(d.L, d.take(length), len(d.data))
}

// key leaves a short name out of the tally, as the sweep does with the names of a record.
func (d *decoder) key(depth int) lua.LValue {
	if d.at < len(d.data) && d.data[d.at]&kindMask == kindShortString && depth <= MaxDepth {
		return lua.LString(vm.Part(d.L, d.take(d.unsigned(1)>>cookieShift), len(d.data)))
	}
	return d.value(depth)
}

func (d *decoder) table(cookie, depth int) lua.LValue {
	length := int64(cookie)
	if cookie == maxCookie {
		head, whole := int(d.unsigned(1)), false
		if head&kindMask == kindNumber {
			length, whole = vm.AsInteger(d.number(head >> cookieShift))
		}
		if !whole || length < 0 {
			d.refuse("bad list length")
		}
	}
	var items []lua.LValue
	if length > 0 {
		items = make([]lua.LValue, 0, min(length, trustedItems))
	}
	for range length {
		d.built.Values(d.L, 1)
		items = append(items, d.value(depth))
	}
	t, fields := vm.NewList(items), 0
	for key := d.key(depth); key != lua.LNil; key = d.key(depth) {
		if number, ok := key.(lua.LNumber); ok && math.IsNaN(float64(number)) {
			d.refuse("a key is NaN")
		}
		fields++
		d.built.Values(d.L, 1)
		vm.Set(t, key, d.value(depth))
	}
	d.built.Table(d.L, fields)
	return t
}
