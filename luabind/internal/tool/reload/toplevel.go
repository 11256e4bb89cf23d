package reload

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"weak"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/host/code"
	"luanet/luabind/internal/lua/compiler"
	"luanet/luabind/internal/lua/syntax"
	"luanet/luabind/internal/lua/vm"
)

// What eval and the debugger may know of the top-level locals that instances keep.

// A TopLocal is a local of a file's top level. Of two with one name, the later is the one in scope.
type TopLocal struct {
	Name  string
	Cell  *lua.Upvalue
	Const bool
}

// ServiceLocals returns those of the file that a service was launched from. Only the service's own code may call it.
func ServiceLocals(s *host.Service) []TopLocal {
	key := code.KeyOf(s.Path())
	for _, held := range vm.Local[loaded](s.Runtime()).held {
		if held.key == key {
			return held.instance.topLocals()
		}
	}
	return nil
}

// LocalsAround returns those of the file that made fn.
func LocalsAround(fn *lua.LFunction) []TopLocal { return instanceOf(fn).topLocals() }

func (in *instance) topLocals() (locals []TopLocal) {
	if in == nil || in.state == nil {
		return nil
	}
	for _, name := range in.state.version.topNames() {
		local := TopLocal{name.name, in.state.cells[name.variable], name.isConst}
		if name.folded != nil {
			local.Cell = vm.NewUpvalue(name.folded)
		}
		if local.Cell != nil {
			locals = append(locals, local)
		}
	}
	return locals
}

type topName struct {
	name     string
	variable int
	isConst  bool
	folded   lua.LValue // the value of a constant that has no cell
}

// knownNames spares the condition of a breakpoint from parsing the file at each hit.
var knownNames sync.Map // weak.Pointer[version] to []topName

func (v *version) topNames() []topName {
	key := weak.Make(v)
	names, known := knownNames.Load(key)
	if !known {
		names = v.readTopNames()
		knownNames.Store(key, names)
		runtime.AddCleanup(v, func(key weak.Pointer[version]) { knownNames.Delete(key) }, key)
	}
	return names.([]topName)
}

func (v *version) readTopNames() []topName {
	o, err := newOutline(v.source, v.path)
	if err != nil {
		return nil // it has been compiled before
	}
	hasCell := map[int]bool{}
	for _, declared := range slices.Concat(v.declarations...) {
		hasCell[declared.variable] = true
	}
	outermost := map[*syntax.Local]bool{}
	for _, stat := range o.chunk.Main.Body.Stats {
		for _, local := range declaredBy(stat) {
			outermost[local] = true
		}
	}
	var inBlocks, names []topName
	constants := ""
	for _, stat := range o.statements {
		for i, local := range declaredBy(stat) {
			name := topName{name: local.Name, variable: o.variableNumber[local], isConst: local.Attribute != syntax.Plain}
			if declare, ok := stat.(*syntax.Declare); ok && !hasCell[name.variable] && i < len(declare.Values) {
				span := declare.Values[i].Where()
				constants += fmt.Sprintf("%s = %s;", local.Name, v.source[span.Start:span.End])
				name.folded = valueOfChunk(constants + "return " + local.Name)
			}
			if outermost[local] {
				names = append(names, name)
			} else {
				inBlocks = append(inBlocks, name)
			}
		}
	}
	return append(inBlocks, names...)
}

// valueOfChunk runs code that is made of literals, and returns Go's nil if it fails.
func valueOfChunk(source string) (value lua.LValue) {
	proto, err := compiler.Compile(source, "=constants")
	if err != nil {
		return nil
	}
	pool := &vm.Pool{}
	defer func() { _ = pool.Close() }()
	_ = vm.NewRuntime(nil, pool).Do(func(L *lua.LState) { value = vm.Apply(L, proto.Instantiate(vm.NewTable(0, 0))) })
	return value
}
