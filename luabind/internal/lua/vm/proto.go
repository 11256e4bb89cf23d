package vm

import (
	"sort"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/syntax"
)

// A Proto is a compiled function, shared by all services and never changed. Of gopher-lua's
// FunctionProto it uses the counts, the names and the first and last line; SourceName is ShortSource(Source).
type Proto struct {
	lua.FunctionProto
	Code     []Instruction
	Children []*Proto
	Captures []Capture // one for each upvalue

	Lines    []int32    // of each instruction, or -1
	Source   string     // the chunk name, as given to load
	Locals   []LocalVar // in order of declaration
	Operands []Operand  // sorted by Pc
	// Origin is the compiler's, for tools that map a function back to its source.
	Origin any

	ownBytes int
}

// A Capture says where a new closure finds an upvalue: in a register of the enclosing function, or among its upvalues.
type Capture struct {
	IsLocal bool
	Index   uint8
}

// A LocalVar is live in its register for StartPc <= pc < EndPc.
type LocalVar struct {
	Name           string
	Register       int
	StartPc, EndPc int
}

// An Operand names a value that an instruction works on, for error messages.
// Slot 0 is the value indexed, called or negated, or the left operand; slot 1 is
// the right one. In a concatenation, slot i is part i+1.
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
