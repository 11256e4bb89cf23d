// Package compiler turns Lua 5.4 source into the instructions of package vm. It walks the syntax tree
// once, and uses registers strictly as a stack: locals at the bottom, temporaries above them.
package compiler

import (
	lua "github.com/yuin/gopher-lua"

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
	chunk     *syntax.Chunk
	shortName string
	compiled  func(node *syntax.Function, proto *vm.Proto, upvalues []*syntax.Local) // may be nil
	constants map[*syntax.Local]literal                                              // <const> locals that need no register
	folded    map[*syntax.Binary]literal
	shapes    map[string]lua.LValue
	texts     map[string]lua.LValue
}

func newUnit(chunk *syntax.Chunk) *unit {
	return &unit{
		chunk:     chunk,
		shortName: vm.ShortSource(chunk.Name),
		constants: map[*syntax.Local]literal{},
		folded:    map[*syntax.Binary]literal{},
		texts:     map[string]lua.LValue{},
		shapes:    map[string]lua.LValue{},
	}
}

// text returns a string constant. A name in the tree is a slice of the source, all of which it would keep in memory.
func (u *unit) text(value string) lua.LValue {
	if u.texts[value] == nil {
		u.texts[value] = vm.Intern(value)
	}
	return u.texts[value]
}

func (u *unit) intern(name string) string { return u.text(name).String() }

func (u *unit) compile() (proto *vm.Proto, err error) {
	defer syntax.Catch(&err)
	main := newFunction(u, u.chunk.Main)
	main.upvalue(u.chunk.Env)
	return main.compile(), nil
}
