package sweep

import (
	"math/bits"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// What values take on Go's heap, on a 64-bit machine.
const (
	slotBytes        = 16 // an LValue
	numberBytes      = 8
	stringBytes      = 16
	emptyTableBytes  = 96
	mapBytes         = 48
	functionBytes    = 64
	upvalueBytes     = 48
	userdataBytes    = 128 // with a small Go value
	lightBytes       = 16
	threadBytes      = 112
	threadStackBytes = 384 // the frames of one that has started
)

const (
	// longString is the length from which a string is counted once, however often it is held.
	longString = 64
	// recordFields is the most named fields that a table has without being taken for a map.
	recordFields = 32
)

func (w *walk) countString(s string) {
	if len(s) < longString {
		w.bytes += int64(stringBytes + len(s))
		return
	}
	if w.longStrings == nil {
		w.longStrings = map[*byte]int{}
	}
	// A prefix shares its bytes with the whole string.
	id := vm.StringID(s)
	if counted := w.longStrings[id]; counted < len(s) {
		w.longStrings[id] = len(s)
		w.bytes += int64(stringBytes + len(s) - counted)
	}
}

// countObject adds the size of a function, userdata or thread, which the caller meets once, or of a Light, however often.
func (w *walk) countObject(object lua.LValue) {
	switch object := object.(type) {
	case *lua.LFunction:
		// A Go function that holds nothing is shared by all services.
		if !object.IsG || len(object.Upvalues) > 0 {
			w.bytes += int64(functionBytes + 8*len(object.Upvalues))
		}
		if !object.IsG {
			w.countCode(vm.ProtoOf(object.Proto))
		}
		for _, upvalue := range object.Upvalues {
			if upvalue != nil && w.marked.add(upvalue) {
				w.bytes += upvalueBytes
			}
		}
	case *lua.LUserData:
		w.bytes += userdataBytes
		w.countHeld(object.Value)
	case *vm.Light:
		if w.marked.add(object) {
			w.bytes += lightBytes
			w.countHeld(object.Value)
		}
	case *vm.Thread:
		w.bytes += threadBytes
		if registers := object.Registers(); registers != nil {
			w.bytes += int64(threadStackBytes + slotBytes*cap(registers))
		}
	}
}

// countHeld adds what the Go value of a full or light userdata holds.
func (w *walk) countHeld(value any) {
	switch value := value.(type) {
	case string:
		w.countString(value)
	case vm.Sized:
		w.bytes += int64(value.HeldBytes())
	}
}

func (w *walk) countCode(proto *vm.Proto) {
	if proto.OwnBytes() == 0 || !w.marked.add(proto) {
		return
	}
	w.bytes += int64(proto.OwnBytes())
	// Unless load is given a name, the name is the whole source.
	w.countString(proto.Source)
	for _, child := range proto.Children {
		w.countCode(child)
	}
}

func tableBytes(s vm.Storage) int64 {
	if s.IsRecord && s.Hashed == nil {
		return int64(emptyTableBytes + mapBytes + slotBytes*(1+cap(s.Items)+2*len(s.Named)))
	}
	maps := hashBytes(len(s.Named), 2*slotBytes) + hashBytes(len(s.Hashed), 2*slotBytes) + hashBytes(s.Indexed, slotBytes+8)
	return int64(emptyTableBytes + slotBytes*(cap(s.Items)+cap(s.Keys)) + maps)
}

// hashBytes follows Go's maps: eight slots at first, then a power of two that is at most 7/8 full.
func hashBytes(entries, slot int) int {
	if entries == 0 {
		return 0
	}
	slots := 8
	if entries > slots {
		slots = 1 << bits.Len(uint(entries*8/7))
	}
	return mapBytes + slots*slot*9/8
}
