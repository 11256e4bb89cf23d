package syntax

// block parses statements in a new scope that begins with the given locals.
func (p *parser) block(locals ...*Local) *Block {
	outer := len(p.scope.locals)
	p.declare(locals...)
	block := p.statements()
	p.scope.locals = p.scope.locals[:outer]
	return block
}

// statements parses up to the end of a block, and leaves its locals in scope.
func (p *parser) statements() *Block {
	block := &Block{Span: p.token.Span}
	outer := len(p.scope.locals)
	for returned := false; !returned && !p.atBlockEnd(); {
		switch p.token.kind {
		case ";":
			p.advance()
		case "::":
			p.labels(block, outer)
		default:
			returned = p.token.kind == "return"
			p.nest()
			block.Stats = append(block.Stats, p.statement())
			p.nesting--
		}
	}
	for _, stat := range block.Stats {
		if label, ok := stat.(*Label); ok {
			delete(p.scope.labels, label.Name)
		}
	}
	block.End, block.EndLine = max(p.previous.End, block.Start), max(p.previous.EndLine, block.Line)
	return block
}

func (p *parser) atBlockEnd() bool {
	switch p.token.kind {
	case kindEOF, "end", "else", "elseif", "until":
		return true
	}
	return false
}

// labels parses a run of labels. outer is how many locals were in scope before the block.
func (p *parser) labels(block *Block, outer int) {
	first := len(block.Stats)
	for p.token.kind == "::" {
		start := p.token.Span
		p.advance()
		name, _ := p.name()
		p.expect("::")
		block.Stats = append(block.Stats, &Label{Span: p.since(start), Name: name})
		for p.token.kind == ";" {
			p.advance()
		}
	}
	inScope := p.scope.locals
	if p.atBlockEnd() && p.token.kind != "until" {
		inScope = inScope[:outer]
	}
	for _, label := range block.Stats[first:] {
		p.bindLabel(label.(*Label), block, inScope)
	}
}

func (p *parser) statement() Stat {
	start := p.token.Span
	switch {
	case p.accept("local"):
		if p.accept("function") {
			return p.localFunction(start)
		}
		return p.declaration(start)
	case p.accept("if"):
		return p.ifStat(start)
	case p.accept("return"):
		var values []Expr
		if !p.atBlockEnd() && p.token.kind != ";" {
			values = p.expressions()
		}
		p.accept(";")
		return &Return{Values: values, Span: p.since(start)}
	case p.accept("function"):
		return p.functionStat(start)
	case p.accept("for"):
		return p.forStat(start)
	case p.accept("while"):
		cond := p.expression()
		body := p.loopBody("while", start)
		return &While{Span: p.since(start), Cond: cond, Body: body}
	case p.accept("repeat"):
		return p.repeatStat(start)
	case p.accept("do"):
		body := p.block()
		p.expectCloser("end", "do", start.Line)
		return &Do{Span: p.since(start), Body: body}
	case p.accept("break"):
		stat := &Break{start}
		if p.scope.loops == 0 && p.scope.stray == nil {
			p.scope.stray = stat
		}
		return stat
	case p.accept("goto"):
		name, _ := p.name()
		stat := &Goto{Span: p.since(start), Name: name}
		p.bindGoto(stat)
		return stat
	}
	return p.callOrAssignment(start)
}

func (p *parser) callOrAssignment(start Span) Stat {
	outerHeight := p.height
	p.height = 0
	defer func() { p.height = max(p.height, outerHeight) }()
	targets := []Expr{p.suffixed()}
	if p.token.kind != "=" && p.token.kind != "," {
		call, ok := targets[0].(*Call)
		if !ok {
			p.failNear("syntax error")
		}
		return &CallStat{Span: call.Span, Call: call}
	}
	p.markAssigned(targets[0])
	outerNesting := p.nesting
	for p.accept(",") {
		p.nest()
		target := p.suffixed()
		p.markAssigned(target)
		targets = append(targets, target)
	}
	p.nesting = outerNesting
	p.expect("=")
	values := p.expressions()
	return &Assign{Span: p.since(start), Targets: targets, Values: values}
}

func (p *parser) declaration(start Span) Stat {
	stat := &Declare{}
	closing := false
	for more := true; more; more = p.accept(",") {
		local := p.newLocal(len(stat.Names))
		if local.Attribute = p.attribute(); local.Attribute == Close {
			if closing {
				p.fail("multiple to-be-closed variables in local list")
			}
			closing = true
		}
		stat.Names = append(stat.Names, local)
	}
	if p.accept("=") {
		stat.Values = p.expressions()
	}
	for i := range min(len(stat.Names), len(stat.Values)) {
		stat.Names[i].Value = stat.Values[i]
	}
	p.declare(stat.Names...)
	stat.Span = p.since(start)
	return stat
}

func (p *parser) attribute() Attribute {
	if !p.accept("<") {
		return Plain
	}
	name, _ := p.name()
	p.expect(">")
	if name == "const" {
		return Const
	}
	if name != "close" {
		p.fail("unknown attribute '%s'", name)
	}
	return Close
}

func (p *parser) localFunction(start Span) Stat {
	local := p.newLocal(0)
	p.declare(local)
	function := p.function(start, false)
	local.Value = function
	return &LocalFunction{Span: p.since(start), Name: local, Function: function}
}

func (p *parser) functionStat(start Span) Stat {
	stat := &FunctionStat{Target: p.variable()}
	outerHeight := p.height
	p.height = 0
	for !stat.IsMethod && (p.token.kind == "." || p.token.kind == ":") {
		stat.IsMethod = p.token.kind == ":"
		p.advance()
		p.lengthenChain()
		key := p.fieldName()
		stat.Target = &Index{Span: p.since(stat.Target.Where()), Object: stat.Target, Key: key}
	}
	p.height = max(p.height, outerHeight)
	stat.Function = p.function(start, stat.IsMethod)
	p.markAssigned(stat.Target)
	stat.Span = p.since(start)
	return stat
}

func (p *parser) ifStat(start Span) Stat {
	stat := &If{}
	for more := true; more; more = p.accept("elseif") {
		cond := p.expression()
		p.expect("then")
		thenLine := p.since(start).EndLine
		stat.Clauses = append(stat.Clauses, Clause{Cond: cond, ThenLine: thenLine, Body: p.block()})
	}
	if p.accept("else") {
		stat.Else = p.block()
	}
	p.expectCloser("end", "if", start.Line)
	stat.Span = p.since(start)
	return stat
}

func (p *parser) loopBody(opener tokenKind, start Span, locals ...*Local) *Block {
	p.expect("do")
	p.scope.loops++
	body := p.block(locals...)
	p.scope.loops--
	p.expectCloser("end", opener, start.Line)
	return body
}

func (p *parser) repeatStat(start Span) Stat {
	outer := len(p.scope.locals)
	p.scope.loops++
	body := p.statements()
	p.scope.loops--
	p.expectCloser("until", "repeat", start.Line)
	cond := p.expression()
	p.scope.locals = p.scope.locals[:outer]
	return &Repeat{Span: p.since(start), Body: body, Cond: cond}
}

func (p *parser) forStat(start Span) Stat {
	names := []*Local{p.newLocal(0)}
	if p.accept("=") {
		stat := &NumericFor{Name: names[0], First: p.expression()}
		p.expect(",")
		stat.Limit = p.expression()
		if p.accept(",") {
			stat.Step = p.expression()
		}
		stat.Body = p.loopBody("for", start, names...)
		stat.Span = p.since(start)
		return stat
	}
	if p.token.kind != "," && p.token.kind != "in" {
		p.failNear("'=' or 'in' expected")
	}
	for p.accept(",") {
		names = append(names, p.newLocal(len(names)))
	}
	p.expect("in")
	values := p.expressions()
	body := p.loopBody("for", start, names...)
	return &GenericFor{Span: p.since(start), Names: names, Values: values, Body: body}
}
