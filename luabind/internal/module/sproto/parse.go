package sproto

import (
	"fmt"
	"strconv"
	"strings"
)

// The schema language, where # starts a comment:
//
//	schema   = { type | protocol }
//	type     = "." name body
//	body     = "{" { type | name tag ":" ["*"] typename ["(" [name | digits] ")"] } "}"
//	protocol = name tag "{" { ("request" | "response") (typename | body) } "}"

type typeSyntax struct {
	name   string
	fields []fieldSyntax
}

type fieldSyntax struct {
	name, typeName string
	line, tag      int
	array          bool
	hasDetail      bool
	detail         string // between the brackets
}

type protocolSyntax struct {
	name      string
	line, tag int
	messages  map[string]string // type names under "request" and "response"
}

// A parser reports a fault by panicking with a schemaError, which compileSchema recovers.
type parser struct {
	file, rest string
	line       int
	types      map[string]*typeSyntax
	protocols  []protocolSyntax
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

type schemaError struct{ error }

func (p *parser) failAt(line int, format string, args ...any) {
	panic(schemaError{fmt.Errorf("%s at [%s] line (%d)", fmt.Sprintf(format, args...), p.file, line)})
}

func (p *parser) expected(what string) {
	found := "the end"
	if line, _, _ := strings.Cut(p.rest, "\n"); p.rest != "" {
		found = fmt.Sprintf("%.20q", strings.TrimSpace(line))
	}
	panic(schemaError{fmt.Errorf("syntax error at [%s] line (%d): expected %s, found %s", p.file, p.line, what, found)})
}

// more skips blanks and comments, and reports whether text is left.
func (p *parser) more() bool {
	for p.rest != "" {
		switch p.rest[0] {
		case '#':
			comment, _, _ := strings.Cut(p.rest, "\n")
			p.rest = p.rest[len(comment):]
		case '\n':
			p.line++
			fallthrough
		case ' ', '\t':
			p.rest = p.rest[1:]
		default:
			return true
		}
	}
	return false
}

func (p *parser) accept(mark string) (found bool) {
	p.more()
	p.rest, found = strings.CutPrefix(p.rest, mark)
	return found
}

func (p *parser) expect(mark string) {
	if !p.accept(mark) {
		p.expected("'" + mark + "'")
	}
}

const (
	digits    = "0123456789"
	nameChars = digits + "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// run takes as many of chars as stand next.
func (p *parser) run(chars string) string {
	p.more()
	text := p.rest
	p.rest = strings.TrimLeft(text, chars)
	return text[:len(text)-len(p.rest)]
}

func (p *parser) name(what, chars string) string {
	if !p.more() || !strings.Contains(nameChars[len(digits):], p.rest[:1]) {
		p.expected(what)
	}
	return p.run(chars)
}

func (p *parser) typeName() string { return p.name("a type name", nameChars+".") }

func (p *parser) tag() int {
	text := p.run(digits)
	if text == "" {
		p.expected("a tag number")
	}
	return p.number(p.line, text)
}

func (p *parser) number(line int, text string) int {
	number, err := strconv.Atoi(text)
	if err != nil || number > maxInline {
		p.failAt(line, "%s is not a number from 0 to %d", text, maxInline)
	}
	return number
}

func (p *parser) schema() {
	for p.more() {
		if p.accept(".") {
			p.body(p.name("a type name", nameChars))
		} else {
			p.protocol()
		}
	}
}

func (p *parser) body(name string) {
	if p.types[name] != nil {
		p.failAt(p.line, "redefined %s", name)
	} else if strings.Count(name, ".") >= maxDepth {
		p.failAt(p.line, "types nest more than %d deep", maxDepth)
	}
	t := &typeSyntax{name: name}
	p.types[name] = t
	for p.expect("{"); !p.accept("}"); {
		if p.accept(".") {
			p.body(name + "." + p.name("a type name", nameChars))
		} else {
			t.fields = append(t.fields, p.field())
		}
	}
}

func (p *parser) field() fieldSyntax {
	f := fieldSyntax{name: p.name("a field or '}'", nameChars)}
	f.line, f.tag = p.line, p.tag()
	p.expect(":")
	f.array, f.typeName = p.accept("*"), p.typeName()
	if f.hasDetail = p.accept("("); f.hasDetail {
		f.detail = p.run(nameChars)
		p.expect(")")
	}
	return f
}

func (p *parser) protocol() {
	protocol := protocolSyntax{name: p.name("a type or a protocol", nameChars), messages: map[string]string{}}
	protocol.line, protocol.tag = p.line, p.tag()
	for p.expect("{"); !p.accept("}"); {
		role := "request"
		if p.accept("response") {
			role = "response"
		} else if !p.accept(role) {
			p.expected("'request', 'response' or '}'")
		}
		if protocol.messages[role] != "" {
			p.failAt(p.line, "redefine %s in protocol %s", role, protocol.name)
		}
		if p.more() && p.rest[0] == '{' {
			protocol.messages[role] = protocol.name + "." + role
			p.body(protocol.messages[role])
		} else {
			protocol.messages[role] = p.typeName()
		}
	}
	p.protocols = append(p.protocols, protocol)
}
