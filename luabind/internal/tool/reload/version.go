package reload

import (
	"hash/maphash"
	"strings"
	"sync/atomic"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host/code"
	"luanet/luabind/internal/lua/compiler"
	"luanet/luabind/internal/lua/syntax"
	"luanet/luabind/internal/lua/vm"
)

// A version is one text of a file, compiled. All services share it.
type version struct {
	reloader          *Reloader
	path, key, source string
	functions         []*function // by number
	variableCount     int
	recordCount       int
	// declarations lists, for each probe after a statement, the variables that it has declared.
	declarations   [][]declaration
	built          map[int]bool
	result         int
	resultVariable int
	requires       []string
	migrations     []string // their ids
	hash           uint64   // of source
	replaced       atomic.Bool
}

// returnProbe comes before "return name".
const returnProbe = compiler.FirstProbe + 1

type declaration struct{ variable, register int }

// A function is the Origin of a compiled function.
type function struct {
	version  *version
	number   int // -1 for an expression that is compiled on its own
	proto    *vm.Proto
	captures []capture
	// lineage is the same for a function and each edit of it. The job that brings it sets it, under its lock.
	lineage uint64
}

var lineages atomic.Uint64

// A capture says what an upvalue stands for.
type capture struct {
	name     string
	variable int // its number, or one of the constants below
}

const (
	environment = -1 - iota
	startLocal
	innerLocal
)

func originOf(fn *lua.LFunction) *function {
	if fn.IsG {
		return nil
	}
	origin, _ := vm.ProtoOf(fn.Proto).Origin.(*function)
	return origin
}

// A build is a version with its syntax tree, which only a reload needs.
type build struct {
	*version
	outline *outline
	program *compiler.Program
	file    *code.File
	// badID refuses a reload, though the file loads.
	badID error
}

func (r *Reloader) build(file *code.File) (*build, error) {
	o, err := newOutline(file.Source, file.Path)
	if err != nil {
		return nil, err
	}
	v := &version{
		reloader: r, path: file.Path, key: file.Key, source: file.Source,
		functions: make([]*function, len(o.functionNumber)), variableCount: len(o.variables), recordCount: o.recordCount,
		built: o.built, result: o.result, requires: o.requires, hash: maphash.String(hashSeed, file.Source),
	}
	var badID error
	v.migrations, badID = migrationIDs(o, file.Path)
	probes := &compiler.Probes{Values: o.records, After: map[syntax.Stat]int{}}
	var declaring []syntax.Stat
	for _, stat := range o.statements {
		if declaredBy(stat) != nil {
			declaring = append(declaring, stat)
			probes.After[stat] = -len(declaring)
		}
	}
	// The compiler returns a local from where it is, without a probe of its value.
	for _, b := range o.bindings {
		if name, ok := b.value.expr.(*syntax.Name); ok && b.variable == nil && b.target == nil && name.Local != nil && name.Local != o.chunk.Env {
			probes.Before, v.resultVariable = map[syntax.Stat]int{b.stat: returnProbe}, o.variableNumber[name.Local]
		}
	}
	probes.Compiled = func(node *syntax.Function, proto *vm.Proto, upvalues []*syntax.Local) {
		origin := &function{version: v, number: -1, proto: proto, captures: o.capturesOf(upvalues), lineage: lineages.Add(1)}
		if number, inTree := o.functionNumber[node]; inTree {
			if origin.number = number; v.functions[number] == nil {
				v.functions[number] = origin
			}
		}
		proto.Origin = origin
	}
	program, err := compiler.CompileProbed(o.chunk, probes)
	if err != nil {
		return nil, err
	}
	v.declarations = make([][]declaration, len(declaring))
	for i, stat := range declaring {
		for _, local := range declaredBy(stat) {
			if register, ok := program.Register(local); ok {
				v.declarations[i] = append(v.declarations[i], declaration{o.variableNumber[local], register})
			}
		}
	}
	file.Proto = program.Main
	return &build{v, o, program, file, badID}, nil
}

func (o *outline) capturesOf(upvalues []*syntax.Local) []capture {
	captures := make([]capture, len(upvalues))
	for i, local := range upvalues {
		number, isTop := o.variableNumber[local]
		switch {
		case isTop:
		case local == o.chunk.Env:
			number = environment
		case o.startLocals[local]:
			number = startLocal
		default:
			number = innerLocal
		}
		captures[i] = capture{strings.Clone(local.Name), number}
	}
	return captures
}

// Probe is how a running chunk tells its instance what it has done: with the first number
// that it begins, with a negative number what it has declared, and otherwise a value.
func (f *function) Probe(L *lua.LState, caller *vm.Frame, number int, values []lua.LValue) {
	if number == compiler.FirstProbe {
		f.version.begin(L, caller)
		return
	}
	state := instanceOf(caller.Fn).stateFor(f.version)
	if state == nil {
		return // the file was reloaded while its chunk was suspended
	}
	if number >= 0 {
		for i, value := range values {
			state.remember(number+i, value)
		}
		if number == f.version.result {
			instanceOf(caller.Fn).returned(values[0])
		}
	} else if number == returnProbe {
		if cell := state.cells[f.version.resultVariable]; cell != nil {
			instanceOf(caller.Fn).returned(cell.Value())
		}
	} else {
		for _, declared := range f.version.declarations[-number-1] {
			state.cells[declared.variable] = vm.CaptureRegister(L, caller, declared.register)
		}
	}
}
