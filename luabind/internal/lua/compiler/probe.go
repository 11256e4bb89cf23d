package compiler

import (
	"math"

	"luanet/luabind/internal/lua/syntax"
	"luanet/luabind/internal/lua/vm"
)

// FirstProbe is the number of the probe that comes before any statement.
const FirstProbe = math.MinInt32

// Probes asks for vm.OpProbe in a chunk's main function. Its other functions are compiled as always.
type Probes struct {
	// Values has a probe called with a number and the expression's values. A call or ... that may
	// give any number of values is left out.
	Values map[syntax.Expr]int
	// Before and After have a probe called with a number alone.
	Before, After map[syntax.Stat]int
	// Compiled is told of each function, and may set its Origin.
	Compiled func(node *syntax.Function, proto *vm.Proto, upvalues []*syntax.Local)
}

// A Program is a chunk compiled with probes. It holds the tree; its functions do not.
type Program struct {
	Main *vm.Proto
	main *function
}

// CompileProbed is Compile for a parsed chunk, with probes.
func CompileProbed(chunk *syntax.Chunk, probes *Probes) (program *Program, err error) {
	defer syntax.Catch(&err)
	u := newUnit(chunk)
	u.compiled = probes.Compiled
	main := newFunction(u, chunk.Main)
	main.upvalue(chunk.Env)
	main.probes = probes
	main.probe(FirstProbe, 0, 0)
	return &Program{Main: main.compile(), main: main}, nil
}

// Register returns where the main function keeps a local. A <const> that was folded has no place.
func (p *Program) Register(local *syntax.Local) (register int, ok bool) {
	register, ok = p.main.registers[local]
	return register, ok
}

// Expression compiles an expression of the main function on its own, with its probes. The function
// takes the chunk's ... and returns the expression's values; the locals that it uses are upvalues.
func (p *Program) Expression(e syntax.Expr) (proto *vm.Proto, upvalues []*syntax.Local, err error) {
	defer syntax.Catch(&err)
	f := newFunction(p.main.unit, &syntax.Function{Span: e.Where(), IsVararg: true})
	f.probes = p.main.probes
	// No tail call, or an error in a Go function would have no line to name.
	count := f.pushList([]syntax.Expr{e}, allValues)
	f.emitReturn(0, count)
	return f.finish(), f.upvalues, nil
}

func (f *function) isProbed(e syntax.Expr) bool {
	if f.probes == nil {
		return false
	}
	_, ok := f.probes.Values[e]
	return ok
}

// probeValues reports the values of e, which are in so many registers from first up.
func (f *function) probeValues(e syntax.Expr, first, count int) {
	if count > 0 && f.isProbed(e) {
		f.probe(f.probes.Values[e], first, count)
	}
}

// probe belongs to no line, so that neither a hook nor coverage sees it.
func (f *function) probe(number, first, count int) {
	f.lines[f.emitN(vm.OpProbe, first, count, 0, number)] = -1
}

// probedStatement compiles a statement of a function that has probes.
func (f *function) probedStatement(s syntax.Stat) {
	report := func(numbers map[syntax.Stat]int) {
		if number, ok := numbers[s]; ok {
			f.probe(number, 0, 0)
		}
	}
	report(f.probes.Before)
	f.statement(s)
	f.release(len(f.scope))
	report(f.probes.After)
}
