package pack

import (
	"time"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

const (
	// tableBytes is roughly what a small table takes in memory.
	tableBytes = 400
	// Beyond this many tables or values, a message travels as bytes, which are far smaller in a mailbox.
	maxCopiedTables = 1 << 14
	maxCopiedValues = 1 << 20
)

// Values is a payload that never became bytes. Its strings are shared with the
// sender and its tables are copies, which the receiver takes over. So it can be
// opened once only, and Lua code never holds one.
type Values struct {
	// Sent is when a request left, on the node's stopwatch, or zero if nobody asks.
	Sent time.Duration

	list   []lua.LValue
	inline [4]lua.LValue

	size, tables, count, depth int
	refused                    bool
}

// Snapshot fills v from values, and returns an upper bound of their packed size.
// If it fails, Encode must have them: to run a __pairs, or to raise the right error.
func (v *Values) Snapshot(values []lua.LValue) (size int, ok bool) {
	v.list, v.size, v.tables, v.count, v.refused = v.inline[:0], 0, 0, 0, false
	for _, value := range values {
		v.list = append(v.list, v.Convert(value))
	}
	return v.size, !v.refused && v.size <= MaxSize
}

// Convert makes Values a vm.Converter.
func (v *Values) Convert(value lua.LValue) lua.LValue {
	v.size += 9
	v.count++
	switch value := value.(type) {
	case lua.LString:
		v.size += len(value)
	case lua.LNumber, lua.LBool, *lua.LNilType, vm.Int, *vm.Light:
	case *lua.LTable:
		return v.copyTable(value)
	default:
		v.refused = true
	}
	return value
}

func (v *Values) copyTable(t *lua.LTable) lua.LValue {
	v.tables++
	if v.refused || v.depth >= MaxDepth || v.tables > maxCopiedTables || v.count > maxCopiedValues || pairsHandler(t) != lua.LNil {
		v.refused = true
		return t
	}
	v.depth++
	copied := vm.Copy(t, v)
	v.depth--
	return copied
}

// First returns the first value, by custom the command, or nil.
func (v *Values) First() lua.LValue {
	if len(v.list) == 0 {
		return nil
	}
	return v.list[0]
}

// Push gives the values to L, and returns their count. v is then empty, and may be used again.
func (v *Values) Push(L *lua.LState) int {
	count := vm.Return(L, v.list...)
	vm.Charge(L, v.size+v.tables*tableBytes)
	v.Reset()
	return count
}

// Reset drops the values.
func (v *Values) Reset() { v.Sent, v.list, v.inline = 0, nil, [4]lua.LValue{} }

// Bytes returns the packed form of any payload; one that is neither bytes nor values has none.
// Any goroutine that owns the payload may call it.
func Bytes(payload any, pointers *Pointers) string {
	switch payload := payload.(type) {
	case string:
		return payload
	case *Values:
		data, _ := payload.encode(pointers)
		return data
	}
	return ""
}

// Export returns the bytes of Values for another node. It refuses any other payload, and values that hold a pointer.
func Export(payload any) (data string, ok bool) {
	if values, isValues := payload.(*Values); isValues {
		return values.encode(nil)
	}
	return "", false
}

func (v *Values) encode(pointers *Pointers) (data string, ok bool) {
	e := encoder{pointers: pointers, out: make([]byte, 0, v.size)}
	for _, value := range v.list {
		e.value(value, 0)
	}
	return e.result(), !e.local
}
