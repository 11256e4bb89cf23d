// Package vm turns gopher-lua's instruction loop into a Lua 5.4 runtime: cheap
// threads that yield anywhere, protected calls, 64-bit integers, sparse tables
// and Lua's own error texts. It alone reaches gopher-lua's private fields.
//
// Go functions written against it follow five rules:
//   - Tables go through this package (NewTable, Get, Set, RawLen, Next ...), never
//     through LTable's methods, which miss long lists and shared tables.
//   - Calls go through Call and PCall, errors through Raise and Throw. Of LState's
//     methods, use only the stack ones: Get, GetTop, SetTop, Push, Pop, Insert,
//     Remove and Replace.
//   - A number is an LNumber or an Int, so values are read with ToInteger, ToFloat
//     and the Check functions, and made with Integer.
//   - The sweep sees only the Lua stack, upvalues and a Referrer's references. A
//     value held across a callback or a yield must be in one of those.
//   - Functions are shared by all services; tables never are, other than views.
package vm

import (
	"context"
	"unsafe"

	lua "github.com/yuin/gopher-lua"
)

// The types below mirror gopher-lua's private ones field for field.
// layout_test.go fails when they drift apart.

// A Frame is one call on a thread's stack.
type Frame struct {
	Idx        int
	Fn         *lua.LFunction
	Parent     *Frame
	Pc         int // the next instruction; the running one is Pc-1
	Base       int
	LocalBase  int
	ReturnBase int
	NArgs      int
	NRet       int
	TailCall   int
}

type rawInterface struct{ methods, data unsafe.Pointer }

type registry struct {
	array   []lua.LValue
	top     int
	growBy  int
	maxSize int
	alloc   *allocator
	handler rawInterface
}

type allocator struct {
	size          int
	fptrs         []float64
	fheader       unsafe.Pointer
	scratchValue  lua.LValue
	scratchValueP *rawInterface
}

type upvalue struct {
	next   *upvalue
	reg    *registry
	index  int
	value  lua.LValue
	closed bool
}

type table struct {
	Metatable lua.LValue
	array     []lua.LValue
	dict      map[lua.LValue]lua.LValue
	strdict   map[string]lua.LValue
	keys      []lua.LValue
	k2i       map[lua.LValue]int
}

type global struct {
	MainThread    *lua.LState
	CurrentThread *lua.LState
	Registry      *lua.LTable
	Global        *lua.LTable
	builtinMts    map[int]lua.LValue
	tempFiles     []unsafe.Pointer //nolint:unused // mirrors the layout
	gccount       int32            //nolint:unused // mirrors the layout
}

type stateFields struct {
	G            *global
	Parent       *lua.LState
	Env          *lua.LTable
	Panic        func(*lua.LState)
	Dead         bool
	Options      lua.Options
	stop         int32
	reg          *registry
	stack        frameStacker
	alloc        *allocator
	currentFrame *Frame
	wrapped      bool
	uvcache      *upvalue
	hasErrorFunc bool
	mainLoop     func(*lua.LState, *Frame)
	ctx          context.Context
	ctxCancelFn  context.CancelFunc
}

func tableOf(t *lua.LTable) *table { return (*table)(unsafe.Pointer(t)) }
func (t *table) lua() *lua.LTable  { return (*lua.LTable)(unsafe.Pointer(t)) }

func (u *upvalue) lua() *lua.Upvalue { return (*lua.Upvalue)(unsafe.Pointer(u)) }

// lazyOf is for a table whose metatable is lazyMetatable.
func lazyOf(t *lua.LTable) *lazyTable { return (*lazyTable)(unsafe.Pointer(t)) }

// liveOf is for a table whose metatable is liveMetatable.
func liveOf(t *lua.LTable) *liveView { return (*liveView)(unsafe.Pointer(t)) }

// stateOf relies on every LState having been made by newState.
func stateOf(L *lua.LState) *state { return (*state)(unsafe.Pointer(L)) }
func (s *state) lua() *lua.LState  { return (*lua.LState)(unsafe.Pointer(s)) }

// ProtoOf returns the compiled form of a Lua function.
func ProtoOf(p *lua.FunctionProto) *Proto { return (*Proto)(unsafe.Pointer(p)) }

// stringConstants is the last field of a FunctionProto.
func stringConstants(p *lua.FunctionProto) *[]string {
	return (*[]string)(unsafe.Add(unsafe.Pointer(&p.DbgUpvalues), unsafe.Sizeof(p.DbgUpvalues)))
}

// goFunctionOf returns nil for a function that Function, Closure or operator did not make.
func goFunctionOf(fn *lua.LFunction) *goFunction {
	if fn.Env != goFunctionTag {
		return nil
	}
	return (*goFunction)(unsafe.Pointer(fn))
}

// stock lends its private loop and overflow handler to the states that we build by hand.
var stock = func() *stateFields {
	lua.MaxArrayIndex = arrayLimit
	lua.CompatVarArg = false
	lua.MaxTableGetLoop = maxMetaChain
	L := lua.NewState(lua.Options{SkipOpenLibs: true, CallStackSize: 1, RegistrySize: 128})
	L.SetContext(context.Background())
	return (*stateFields)(unsafe.Pointer(L))
}()

func (s *state) wire() {
	s.numbers.scratchValue = lua.LNumber(0)
	s.numbers.scratchValueP = (*rawInterface)(unsafe.Pointer(&s.numbers.scratchValue))
	s.registers.handler = rawInterface{stock.reg.handler.methods, unsafe.Pointer(s)}
	s.mainLoop = stock.mainLoop
}

var smallNumbers = func() (numbers [1024]lua.LValue) {
	for i := range numbers {
		numbers[i] = lua.LNumber(i)
	}
	return numbers
}()

// Number boxes f as the VM does, a page of numbers at a time. Converting an
// LNumber to an LValue directly allocates for each.
func Number(L *lua.LState, f float64) lua.LValue {
	if i := int(f); uint(i) < uint(len(smallNumbers)) && float64(i) == f && (i != 0 || 1/f > 0) {
		return smallNumbers[i]
	}
	return boxFloat(L, f)
}

func boxFloat(L *lua.LState, f float64) lua.LValue {
	a := &stateOf(L).numbers
	if len(a.fptrs) == cap(a.fptrs) {
		a.fptrs = make([]float64, 0, a.size)
	}
	a.fptrs = append(a.fptrs, f)
	boxed := rawInterface{a.scratchValueP.methods, unsafe.Pointer(&a.fptrs[len(a.fptrs)-1])}
	return *(*lua.LValue)(unsafe.Pointer(&boxed))
}

// Bytes turns b into a string without copying. The caller must never change b again.
func Bytes(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// StringID tells apart strings that do not share their bytes, for counting memory.
func StringID(s string) *byte { return unsafe.StringData(s) }
