package syntax

import (
	"fmt"
	"strings"
)

const (
	// maxNesting bounds blocks and expressions inside one another. It is Lua's own limit.
	maxNesting = 200
	// maxHeight bounds chains such as a+b+c or a.b.c. They do not nest in the source, but they do
	// in the tree, and whatever walks it recurses.
	maxHeight = 200_000
	// maxLocals is how many locals of one function may be in scope, as in Lua.
	maxLocals = 200
)

type parser struct {
	lexer
	token    token // the next one to consume
	previous Span  // of the last one consumed
	scope    *functionScope
	env      *Local
	nesting  int
	height   int // of the tallest chain in the expression being parsed
}

// Parse reads a chunk. chunkName is as for load. A byte order mark and a #! line are skipped.
// The error, if any, is an *Error.
func Parse(source, chunkName string) (chunk *Chunk, err error) {
	defer Catch(&err)
	p := &parser{lexer: newLexer(source, chunkName), env: &Local{Name: "_ENV"}}
	if strings.HasPrefix(source, "\xff\xfe") || strings.HasPrefix(source, "\xfe\xff") {
		p.fail("the source is in UTF-16; save it as UTF-8")
	}
	p.advance()
	main := &Function{IsVararg: true}
	p.openFunction(main)
	main.Body = p.block()
	if p.token.kind != kindEOF {
		p.failNear("<eof> expected")
	}
	p.closeFunction()
	main.End, main.EndLine = len(source), max(p.previous.EndLine, 1)
	return &Chunk{Name: chunkName, Source: source, Main: main, Env: p.env}, nil
}

func (p *parser) advance() {
	p.previous = p.token.Span
	p.token = p.scan()
}

// following returns the kind of the token after the next.
func (p *parser) following() tokenKind {
	ahead := p.lexer
	return ahead.scan().kind
}

func (p *parser) accept(kind tokenKind) bool {
	if p.token.kind != kind {
		return false
	}
	p.advance()
	return true
}

func (p *parser) expect(kind tokenKind) {
	if !p.accept(kind) {
		p.failNear("'%s' expected", kind)
	}
}

// expectCloser consumes the token that ends what opener began on the given line.
func (p *parser) expectCloser(kind, opener tokenKind, line int) {
	if p.token.kind != kind && line != p.line {
		p.failNear("'%s' expected (to close '%s' at line %d)", kind, opener, line)
	}
	p.expect(kind)
}

func (p *parser) name() (string, Span) {
	t := p.token
	if !p.accept(kindName) {
		p.failNear("<name> expected")
	}
	return t.text, t.Span
}

func (p *parser) failNear(format string, args ...any) {
	p.fail("%s near %s", fmt.Sprintf(format, args...), p.describe(p.token))
}

// since returns the span from the start of first to the last token consumed.
func (p *parser) since(first Span) Span {
	return Span{Start: first.Start, Line: first.Line, End: p.previous.End, EndLine: p.previous.EndLine}
}

func (p *parser) nest() {
	if p.nesting++; p.nesting > maxNesting {
		p.failNear("C stack overflow: too many nested levels (limit is %d)", maxNesting)
	}
}

func (p *parser) lengthenChain() {
	if p.height++; p.height > maxHeight {
		p.failNear("expression too long (limit is %d operations in a chain)", maxHeight)
	}
}
