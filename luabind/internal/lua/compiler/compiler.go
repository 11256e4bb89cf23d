// Package compiler turns Lua 5.4 source into bytecode for gopher-lua's VM.
//
// Where the VM has no instruction for an operator, or one that differs from Lua 5.4, the code calls
// an operator function of package vm, which it loads as a constant. Registers are used strictly as
// a stack, because a call, "..." and the end of a loop clear every register above their own.
package compiler

import (
	"strings"

	"luanet/luabind/internal/lua/syntax"
	"luanet/luabind/internal/lua/vm"
)

// Compile returns the main function of a chunk; its only upvalue is _ENV. chunkName is as for load:
// "@file", "=name" or the text. A byte order mark and a #! line are skipped. The error, if any, is a
// *syntax.Error.
func Compile(source, chunkName string) (*vm.Proto, error) {
	chunk, err := syntax.Parse(source, chunkName)
	if err != nil {
		return nil, err
	}
	return newUnit(chunk).compile()
}

// CompileTree is Compile for a parsed chunk. The Origin of each function is its *syntax.Function,
// so the result keeps the tree in memory.
func CompileTree(chunk *syntax.Chunk) (*vm.Proto, error) {
	u := newUnit(chunk)
	u.compiled = func(node *syntax.Function, proto *vm.Proto, _ []*syntax.Local) { proto.Origin = node }
	return u.compile()
}

// unit is what the functions of one chunk share while they are compiled.
type unit struct {
	Arithmetic
	chunk     *syntax.Chunk
	shortName string
	compiled  func(node *syntax.Function, proto *vm.Proto, upvalues []*syntax.Local) // may be nil
	constants map[*syntax.Local]literal                                              // <const> locals that need no register
	folded    map[*syntax.Binary]literal
	shapes    map[string]*vm.Light
	texts     map[string]string
}

func newUnit(chunk *syntax.Chunk) *unit {
	return &unit{
		chunk:      chunk,
		shortName:  vm.ShortSource(chunk.Name),
		constants:  map[*syntax.Local]literal{},
		folded:     map[*syntax.Binary]literal{},
		Arithmetic: StudyArithmetic(chunk),
		texts:      map[string]string{},
		shapes:     map[string]*vm.Light{},
	}
}

// intern returns the one copy of a text. A name in the tree is a slice of the source, all of which
// it would keep in memory.
func (u *unit) intern(text string) string {
	kept, ok := u.texts[text]
	if !ok {
		kept = strings.Clone(text)
		u.texts[kept] = kept
	}
	return kept
}

func (u *unit) compile() (proto *vm.Proto, err error) {
	defer syntax.Catch(&err)
	main := newFunction(u, u.chunk.Main)
	main.upvalue(u.chunk.Env)
	return main.compile(), nil
}
