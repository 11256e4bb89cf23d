package syntax

import (
	"fmt"
	"slices"
)

// functionScope is what the parser knows of the function that it is in.
type functionScope struct {
	outer    *functionScope
	function *Function
	locals   []*Local           // in scope, innermost last
	labels   map[string]*Label  // visible
	pending  map[string][]*Goto // waiting for a label further on, in source order
	loops    int                // around the current statement
	stray    *Break             // the first one outside any loop
}

func (p *parser) openFunction(function *Function) {
	p.scope = &functionScope{outer: p.scope, function: function}
}

// closeFunction reports the first jump that found no target.
func (p *parser) closeFunction() {
	var lost *Goto
	for _, gotos := range p.scope.pending {
		if len(gotos) > 0 && (lost == nil || gotos[0].Start < lost.Start) {
			lost = gotos[0]
		}
	}
	if stray := p.scope.stray; stray != nil && (lost == nil || stray.Start < lost.Start) {
		p.fail("break outside loop at line %d", stray.Line)
	}
	if lost != nil {
		p.fail("no visible label '%s' for <goto> at line %d", lost.Name, lost.Line)
	}
	p.scope = p.scope.outer
}

// newLocal reads the name of a declaration that has so many others before it, not yet in scope.
func (p *parser) newLocal(before int) *Local {
	name, at := p.name()
	if len(p.scope.locals)+before >= maxLocals {
		p.failNear("too many local variables (limit is %d) in %s", maxLocals, p.scope.function.Describe())
	}
	return &Local{Span: at, Name: name, Owner: p.scope.function}
}

// Describe names the function in a message about a limit.
func (f *Function) Describe() string {
	if f.Line == 0 {
		return "main function"
	}
	return fmt.Sprintf("function at line %d", f.Line)
}

func (p *parser) declare(locals ...*Local) {
	p.scope.locals = append(p.scope.locals, locals...)
}

func (p *parser) lookUp(name string) *Local {
	for scope := p.scope; scope != nil; scope = scope.outer {
		for _, local := range slices.Backward(scope.locals) {
			if local.Name == name {
				local.Captured = local.Captured || scope != p.scope
				return local
			}
		}
	}
	if name == p.env.Name {
		return p.env
	}
	return nil
}

func (p *parser) variable() *Name {
	name, at := p.name()
	variable := &Name{Span: at, Name: name, Local: p.lookUp(name)}
	if variable.Local == nil {
		variable.Env = p.lookUp(p.env.Name)
	}
	return variable
}

// markAssigned checks that an expression may be assigned to, and notes it on a local.
func (p *parser) markAssigned(target Expr) {
	switch target := target.(type) {
	case *Index:
	case *Name:
		if local := target.Local; local != nil {
			if local.Attribute != Plain {
				p.fail("attempt to assign to const variable '%s'", local.Name)
			}
			local.Assigned = true
		}
	default:
		p.failNear("syntax error")
	}
}

func (p *parser) bindGoto(jump *Goto) {
	if jump.Label = p.scope.labels[jump.Name]; jump.Label != nil {
		return
	}
	if p.scope.pending == nil {
		p.scope.pending = map[string][]*Goto{}
	}
	p.scope.pending[jump.Name] = append(p.scope.pending[jump.Name], jump)
}

// bindLabel makes a label visible, and gives it the gotos that wait for it within its block.
// inScope are the locals that are in scope at the label.
func (p *parser) bindLabel(label *Label, block *Block, inScope []*Local) {
	scope := p.scope
	if earlier := scope.labels[label.Name]; earlier != nil {
		p.fail("label '%s' already defined on line %d", label.Name, earlier.Line)
	}
	if scope.labels == nil {
		scope.labels = map[string]*Label{}
	}
	scope.labels[label.Name] = label
	if len(inScope) > 0 {
		label.Scope = inScope[len(inScope)-1]
	}
	waiting := scope.pending[label.Name]
	outside := len(waiting)
	for outside > 0 && waiting[outside-1].Start >= block.Start {
		outside--
	}
	for _, jump := range waiting[outside:] {
		skipped := slices.IndexFunc(inScope, func(local *Local) bool { return local.Start > jump.Start })
		if skipped >= 0 {
			p.fail("<goto %s> at line %d jumps into the scope of local '%s'", jump.Name, jump.Line, inScope[skipped].Name)
		}
		jump.Label = label
	}
	if len(waiting) > 0 {
		scope.pending[label.Name] = waiting[:outside]
	}
}
