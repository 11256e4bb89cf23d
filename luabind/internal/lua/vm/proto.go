package vm

import (
	"sort"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/syntax"
)

// A Proto is a compiled function, shared by all services and never changed after
// Seal. Every FunctionProto that the VM runs must be the embedded field of one.
// Its SourceName is ShortSource(Source), and DbgSourcePositions has a line per instruction.
type Proto struct {
	lua.FunctionProto
	Source   string     // the chunk name, as given to load
	Locals   []LocalVar // in order of declaration
	Operands []Operand  // sorted by Pc
	// Origin is the compiler's, for tools that map a function back to its source.
	Origin any
}

// A LocalVar is live in its register for StartPc <= pc < EndPc.
type LocalVar struct {
	Name           string
	Register       int
	StartPc, EndPc int
}

// An Operand names a value that an instruction works on, for error messages.
// Slot 0 is the value indexed, called or negated, or the left operand; slot 1 is
// the right one. In the call of an Operator, slot i is argument i+1.
type Operand struct {
	Pc   int32
	Slot uint8
	Kind NameKind
	Name string
}

// NameKind says how the source names a value.
type NameKind uint8

const (
	NameLocal NameKind = iota
	NameGlobal
	NameUpvalue
	NameField
	NameMethod
	NameConstant
)

func (k NameKind) String() string {
	return [...]string{"local", "global", "upvalue", "field", "method", "constant"}[k]
}

// Seal derives the VM's private tables, once Constants is complete.
func (p *Proto) Seal() {
	// Only those that fit in an operand are read this way.
	texts := make([]string, min(len(p.Constants), constantBit))
	for i, constant := range p.Constants[:len(texts)] {
		if text, ok := constant.(lua.LString); ok {
			texts[i] = string(text)
		}
	}
	*stringConstants(&p.FunctionProto) = texts
}

// Instantiate returns a function of p whose first upvalue, if it has any, is env.
func (p *Proto) Instantiate(env lua.LValue) *lua.LFunction {
	fn := &lua.LFunction{Proto: &p.FunctionProto, Upvalues: make([]*lua.Upvalue, p.NumUpvalues)}
	for i := range fn.Upvalues {
		fn.Upvalues[i], env = NewUpvalue(env), lua.LNil
	}
	return fn
}

func (p *Proto) operand(pc, slot int) (Operand, bool) {
	i := sort.Search(len(p.Operands), func(i int) bool { return int(p.Operands[i].Pc) >= pc })
	for ; i < len(p.Operands) && int(p.Operands[i].Pc) == pc; i++ {
		if int(p.Operands[i].Slot) == slot {
			return p.Operands[i], true
		}
	}
	return Operand{}, false
}

// ShortSource gives the form of a chunk name that messages show. Unlike Lua, it
// keeps a long file name whole, so that editors can follow it.
func ShortSource(chunkName string) string { return syntax.ShortName(chunkName) }

type instruction uint32

const constantBit = 1 << 8

func (i instruction) op() int   { return int(i >> 26) }
func (i instruction) a() int    { return int(i>>18) & 0xff }
func (i instruction) b() int    { return int(i) & 0x1ff }
func (i instruction) c() int    { return int(i>>9) & 0x1ff }
func (i instruction) jump() int { return int(i&0x3ffff) - 0x1ffff }

// operand reads a register or a constant of the running Lua function.
func (s *state) operand(index int) lua.LValue { return s.operandOf(s.currentFrame, index) }

func (s *state) operandOf(frame *Frame, index int) lua.LValue {
	if index&constantBit != 0 {
		return frame.Fn.Proto.Constants[index&^constantBit]
	}
	return s.registers.array[frame.LocalBase+index]
}
