package syntax

func (p *parser) expressions() []Expr {
	list := []Expr{p.expression()}
	for p.accept(",") {
		list = append(list, p.expression())
	}
	return list
}

func (p *parser) expression() Expr { return p.operation(1) }

// operation parses an expression whose binary operators have at least the given precedence.
func (p *parser) operation(weakest int) Expr {
	p.nest()
	start, outerHeight := p.token.Span, p.height
	p.height = 0
	var left Expr
	if op := unaryOperator(p.token.kind); op != noOperator {
		p.advance()
		operand := p.operation(unaryPrecedence)
		left = &Unary{Span: p.since(start), Op: op, Operand: operand}
	} else {
		left = p.simple()
	}
	for {
		op, precedence := binaryOperator(p.token.kind)
		if precedence < weakest {
			break
		}
		if op != Concat && op != Pow { // these two group to the right
			precedence++
		}
		line := p.token.Line
		p.advance()
		right := p.operation(precedence)
		p.lengthenChain()
		left = &Binary{Span: p.since(start), Op: op, OpLine: line, Left: left, Right: right}
	}
	p.height = max(p.height, outerHeight)
	p.nesting--
	return left
}

func (p *parser) simple() Expr {
	var literal Expr
	switch t := &p.token; t.kind {
	case kindInteger:
		literal = &Integer{t.Span, t.integer}
	case kindFloat:
		literal = &Float{t.Span, t.float}
	case kindString:
		literal = &String{t.Span, t.text}
	case "nil":
		literal = &Nil{t.Span}
	case "true", "false":
		literal = &Bool{t.Span, t.kind == "true"}
	case "...":
		if !p.scope.function.IsVararg {
			p.failNear("cannot use '...' outside a vararg function")
		}
		literal = &Vararg{t.Span}
	case "{":
		return p.table()
	case "function":
		p.advance()
		return p.function(p.previous, false)
	default:
		return p.suffixed()
	}
	p.advance()
	return literal
}

func (p *parser) primary() Expr {
	if p.token.kind == kindName {
		return p.variable()
	}
	start := p.token.Span
	if !p.accept("(") {
		p.failNear("unexpected symbol")
	}
	inner := p.expression()
	p.expectCloser(")", "(", start.Line)
	return &Paren{Span: p.since(start), Inner: inner}
}

// suffixed parses a primary expression with the fields, indexes and calls that follow it.
func (p *parser) suffixed() Expr {
	start := p.token.Span
	e := p.primary()
	for {
		switch p.token.kind {
		case ".":
			p.advance()
			key := p.fieldName()
			e = &Index{Span: p.since(start), Object: e, Key: key}
		case "[":
			key := p.bracketedKey()
			e = &Index{Span: p.since(start), Object: e, Key: key}
		case ":":
			p.advance()
			e = p.call(e, p.fieldName())
		case "(", "{", kindString:
			e = p.call(e, nil)
		default:
			return e
		}
		p.lengthenChain()
	}
}

func (p *parser) fieldName() *String {
	name, at := p.name()
	return &String{at, name}
}

func (p *parser) bracketedKey() Expr {
	p.advance()
	key := p.expression()
	p.expect("]")
	return key
}

func (p *parser) call(callee Expr, method *String) *Call {
	call := &Call{Callee: callee, Method: method, ArgsLine: p.token.Line}
	switch p.token.kind {
	case kindString, "{":
		call.Args = []Expr{p.simple()}
	case "(":
		p.advance()
		if p.token.kind != ")" {
			call.Args = p.expressions()
		}
		p.expectCloser(")", "(", call.ArgsLine)
	default:
		p.failNear("function arguments expected")
	}
	call.Span = p.since(callee.Where())
	return call
}

func (p *parser) table() Expr {
	start := p.token.Span
	p.advance()
	var fields []Field
	for more := true; more && p.token.kind != "}"; more = p.accept(",") || p.accept(";") {
		var key Expr
		if p.token.kind == "[" {
			key = p.bracketedKey()
		} else if p.token.kind == kindName && p.following() == "=" {
			key = p.fieldName()
		}
		if key != nil {
			p.expect("=")
		}
		fields = append(fields, Field{Key: key, Value: p.expression()})
	}
	p.expectCloser("}", "{", start.Line)
	return &Table{Span: p.since(start), Fields: fields}
}

// function parses parameters and a body. start is the first token of the definition.
func (p *parser) function(start Span, isMethod bool) *Function {
	function := &Function{Span: start}
	p.openFunction(function)
	if isMethod {
		function.Params = []*Local{{Span: p.previous, Name: "self", Owner: function}}
	}
	p.expect("(")
	for more := p.token.kind != ")"; more; more = !function.IsVararg && p.accept(",") {
		switch {
		case p.token.kind == kindName:
			function.Params = append(function.Params, p.newLocal(len(function.Params)))
		case p.accept("..."):
			function.IsVararg = true
		default:
			p.failNear("<name> or '...' expected")
		}
	}
	p.expect(")")
	p.declare(function.Params...)
	function.Body = p.block()
	p.expectCloser("end", "function", start.Line)
	p.closeFunction()
	function.Span = p.since(start)
	return function
}
