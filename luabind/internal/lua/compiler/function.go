package compiler

import (
	"fmt"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/syntax"
	"luanet/luabind/internal/lua/vm"
)

const (
	maxRegisters = 254
	maxUpvalues  = 255
)

// function is the state of one function while it is compiled.
type function struct {
	assembler
	unit *unit
	node *syntax.Function
	// probes is nil in all but a main function, and the expressions taken from it.
	probes *Probes

	free, used int        // the first register that holds nothing, and its highest value so far
	scope      []variable // by register
	registers  map[*syntax.Local]int
	depths     map[*syntax.Local]int // the length of scope just after each declaration
	loop       *loop
	gotoLabels map[*syntax.Label]*label

	upvalues     []*syntax.Local
	upvalueIndex map[*syntax.Local]int
	children     []*vm.Proto
	locals       []vm.LocalVar
	operands     []vm.Operand
}

func newFunction(u *unit, node *syntax.Function) *function {
	return &function{
		assembler:    assembler{code: []vm.Instruction{{Code: vm.OpEnter}}, lines: []int32{-1}},
		unit:         u,
		node:         node,
		registers:    map[*syntax.Local]int{},
		depths:       map[*syntax.Local]int{},
		gotoLabels:   map[*syntax.Label]*label{},
		upvalueIndex: map[*syntax.Local]int{},
	}
}

func (f *function) compile() *vm.Proto {
	f.line = f.node.Line
	f.reserve(len(f.node.Params))
	f.declare(f.node.Params...)
	f.statements(f.node.Body)
	f.line = f.node.EndLine
	f.emitReturn(0, 0)
	return f.finish()
}

func (f *function) finish() *vm.Proto {
	f.forget(0)
	f.shortenJumps()
	return f.proto()
}

func (f *function) proto() *vm.Proto {
	p := &vm.Proto{
		Code: slices.Clone(f.code), Children: f.children, Lines: slices.Clone(f.lines),
		Source: f.unit.chunk.Name, Locals: slices.Clone(f.locals), Operands: slices.Clone(f.operands),
	}
	p.FunctionProto = lua.FunctionProto{
		SourceName:       f.unit.shortName,
		NumUpvalues:      uint8(len(f.upvalues)),
		NumParameters:    uint8(len(f.node.Params)),
		NumUsedRegisters: uint8(f.used + 1),
	}
	if f.node != f.unit.chunk.Main {
		p.LineDefined, p.LastLineDefined = f.node.Line, f.node.EndLine
	}
	if f.node.IsVararg {
		p.IsVarArg = lua.VarArgIsVarArg
	}
	for _, local := range f.upvalues {
		p.DbgUpvalues = append(p.DbgUpvalues, f.unit.intern(local.Name))
	}
	if f.unit.compiled != nil {
		f.unit.compiled(f.node, p, f.upvalues)
	}
	return p
}

func (f *function) fail(format string, args ...any) {
	panic(&syntax.Error{Chunk: f.unit.chunk.Name, Line: f.line, Message: fmt.Sprintf(format, args...)})
}

func (f *function) failLimit(what string, limit int) {
	f.fail("too many %s (limit is %d) in %s", what, limit, f.node.Describe())
}

// use notes that the function writes a register.
func (f *function) use(register int) {
	if register >= maxRegisters {
		f.fail("function or expression needs too many registers")
	}
	f.used = max(f.used, register+1)
}

// reserve takes so many registers and returns the first.
func (f *function) reserve(count int) int {
	f.free += count
	f.use(f.free - 1)
	return f.free - count
}

// release frees the registers from first up.
func (f *function) release(first int) { f.free = first }
