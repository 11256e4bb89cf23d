package vm

import (
	"fmt"
	"reflect"
	"runtime/debug"
	"sync"
	"unique"
	"unsafe"

	lua "github.com/yuin/gopher-lua"
)

// This file and slots.go hold all that is unsafe. The types here mirror gopher-lua's
// private fields, and CheckLibrary refuses a version in which they may differ.

const libraryPath, libraryVersion = "github.com/yuin/gopher-lua", "v1.1.2"

// registry is the stack that LState's methods work on.
type registry struct {
	array   []lua.LValue
	top     int
	growBy  int
	maxSize int
	_       *byte
	_       any
}

// window is the call frame by which those methods find the first argument.
type window struct {
	_         int
	_, _      *byte
	_, _      int
	LocalBase int
	_         [4]int
}

type upvalue struct {
	next  *upvalue
	reg   *registry // nil once it is closed
	index int
	value lua.LValue
	_     bool
}

// A table is an LTable and eight bytes that Go's allocator would otherwise waste. table.go describes it.
type table struct {
	Metatable lua.LValue
	array     []lua.LValue
	dict      map[lua.LValue]lua.LValue
	strdict   map[string]lua.LValue
	keys      []lua.LValue
	k2i       map[lua.LValue]int

	border  uint32 // the last result of #, where the next search begins
	flags   tableFlags
	room    uint8 // the maps hold 1<<room>>1 keys before the table is laid out anew
	version uint8 // see fieldCache
}

func stateField(name string) reflect.StructField {
	field, _ := reflect.TypeFor[lua.LState]().FieldByName(name)
	return field
}

var registryOffset, windowOffset = stateField("reg").Offset, stateField("currentFrame").Offset

// CheckLibrary returns an error if the program was built with a gopher-lua that luanet has not been tested with.
var CheckLibrary = sync.OnceValue(func() error {
	if info, ok := debug.ReadBuildInfo(); ok {
		if err := checkVersion(info.Deps); err != nil {
			return err
		}
	}
	for ours, theirs := range map[reflect.Type]reflect.Type{
		reflect.TypeFor[table]():    reflect.TypeFor[lua.LTable](),
		reflect.TypeFor[upvalue]():  reflect.TypeFor[lua.Upvalue](),
		reflect.TypeFor[registry](): stateField("reg").Type.Elem(),
		reflect.TypeFor[window]():   stateField("currentFrame").Type.Elem(),
	} {
		if !mirrors(ours, theirs) {
			return fmt.Errorf("%s differs from that of gopher-lua %s, which luanet needs unmodified", theirs, libraryVersion)
		}
	}
	return nil
})

func checkVersion(modules []*debug.Module) error {
	for _, module := range modules {
		if module.Path == libraryPath && module.Version != libraryVersion {
			return fmt.Errorf("this program was built with gopher-lua %s, but luanet is tested only with %s: require that in go.mod", module.Version, libraryVersion)
		}
	}
	return nil
}

func mirrors(ours, theirs reflect.Type) bool {
	for field := range ours.Fields() {
		if field.Name != "_" && field.Offset < theirs.Size() {
			same, ok := theirs.FieldByName(field.Name)
			if !ok || same.Offset != field.Offset || same.Type.Size() != field.Type.Size() {
				return false
			}
		}
	}
	return ours.Size() >= theirs.Size()
}

// point makes the state's own methods work on a stack.
func (rt *Runtime) point(at *registry) {
	*(**registry)(unsafe.Add(unsafe.Pointer(&rt.state), registryOffset)) = at
}

func (rt *Runtime) openWindow() {
	*(**window)(unsafe.Add(unsafe.Pointer(&rt.state), windowOffset)) = &rt.window
}

// RuntimeOf returns the runtime whose state L is.
func RuntimeOf(L *lua.LState) *Runtime { return (*Runtime)(unsafe.Pointer(L)) }

// ProtoOf returns the compiled form of a Lua function.
func ProtoOf(p *lua.FunctionProto) *Proto { return (*Proto)(unsafe.Pointer(p)) }

func tableOf(t *lua.LTable) *table { return (*table)(unsafe.Pointer(t)) }
func (t *table) lua() *lua.LTable  { return (*lua.LTable)(unsafe.Pointer(t)) }

// special is for a table whose flags say that it was allocated as one.
func (t *table) special() *specialTable { return (*specialTable)(unsafe.Pointer(t)) }

func upvalueOf(u *lua.Upvalue) *upvalue { return (*upvalue)(unsafe.Pointer(u)) }
func (u *upvalue) lua() *lua.Upvalue    { return (*lua.Upvalue)(unsafe.Pointer(u)) }

// goFunctionOf is for a function whose IsG is set: Function has made all of those.
func goFunctionOf(fn *lua.LFunction) *goFunction { return (*goFunction)(unsafe.Pointer(fn)) }

// plus returns a later or earlier instruction of the same function. The compiler keeps every jump within it.
func (in *Instruction) plus(count int32) *Instruction {
	return (*Instruction)(unsafe.Add(unsafe.Pointer(in), int(count)*int(unsafe.Sizeof(*in))))
}

// Pc returns the index of the instruction that a Lua frame is running.
func (f *Frame) Pc() int { return ProtoOf(f.Fn.Proto).indexOf(f.at) }

func (p *Proto) indexOf(in *Instruction) int {
	return int((uintptr(unsafe.Pointer(in)) - uintptr(unsafe.Pointer(&p.Code[0]))) / unsafe.Sizeof(*in))
}

// words are the two halves of an LValue.
type words struct {
	kind uintptr
	data unsafe.Pointer
}

func wordsOf(v lua.LValue) words  { return *(*words)(unsafe.Pointer(&v)) }
func (w words) value() lua.LValue { return *(*lua.LValue)(unsafe.Pointer(&w)) }

func wordsAt(v *lua.LValue) *words { return (*words)(unsafe.Pointer(v)) }

// These are for a value whose type has been tested.
func boolIn(v *lua.LValue) bool               { return *(*bool)(wordsAt(v).data) }
func intIn(v *lua.LValue) int64               { return *(*int64)(wordsAt(v).data) }
func floatIn(v *lua.LValue) float64           { return *(*float64)(wordsAt(v).data) }
func tableIn(v *lua.LValue) *table            { return (*table)(wordsAt(v).data) }
func functionIn(v *lua.LValue) *lua.LFunction { return (*lua.LFunction)(wordsAt(v).data) }

// store sets a value to the integer or float that number holds the bits of.
func store(v *lua.LValue, kind uintptr, number *int64) {
	*wordsAt(v) = words{kind, unsafe.Pointer(number)}
}

var intKind, floatKind, stringKind = wordsOf(Int(0)).kind, wordsOf(lua.LNumber(0)).kind, wordsOf(lua.LString("")).kind

// These make a value that points at the number or string, where a conversion would allocate a copy.
func intAt(p *int64) lua.LValue     { return words{intKind, unsafe.Pointer(p)}.value() }
func floatAt(p *int64) lua.LValue   { return words{floatKind, unsafe.Pointer(p)}.value() }
func stringAt(p *string) lua.LValue { return words{stringKind, unsafe.Pointer(p)}.value() }

// identical is true only for equal values or the same NaN, and for all equal ones that are objects or nil.
func identical(a, b lua.LValue) bool { return wordsOf(a) == wordsOf(b) }

// addressOf tells apart the tables and the interned names that a cache holds.
func addressOf(t *table, name *string) uintptr {
	return uintptr(unsafe.Pointer(t)) ^ uintptr(unsafe.Pointer(name))
}

// nameOf is for a value that Intern has made.
func nameOf(v *lua.LValue) *string { return (*string)(wordsAt(v).data) }

// Intern returns the one copy of a string that all code shares, which is quick to compare as a key.
func Intern(text string) lua.LValue {
	handle := unique.Make(text) // a handle is a pointer to the string
	return stringAt(*(**string)(unsafe.Pointer(&handle)))
}

// Bytes turns b into a string without copying. The caller must never change b again.
func Bytes(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// StringID tells apart strings that do not share their bytes.
func StringID(s string) *byte { return unsafe.StringData(s) }
