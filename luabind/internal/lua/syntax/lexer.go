package syntax

import (
	"fmt"
	"strings"
)

// tokenKind is the text of a keyword or symbol, or one of the classes below.
type tokenKind string

const (
	kindName    tokenKind = "<name>"
	kindString  tokenKind = "<string>"
	kindInteger tokenKind = "<integer>"
	kindFloat   tokenKind = "<number>"
	kindEOF     tokenKind = "<eof>"
)

type token struct {
	Span
	kind    tokenKind
	text    string // a name, or the value of a string
	integer int64
	float   float64
}

type lexer struct {
	chunkName string
	source    string
	offset    int
	line      int
}

func newLexer(source, chunkName string) lexer {
	l := lexer{chunkName: chunkName, source: source, line: 1}
	const byteOrderMark = "\xef\xbb\xbf"
	if strings.HasPrefix(source, byteOrderMark) {
		l.offset = len(byteOrderMark)
	}
	// Lua skips any first line of a file that starts with #.
	rest := source[l.offset:]
	if strings.HasPrefix(rest, "#!") || strings.HasPrefix(rest, "#") && strings.HasPrefix(chunkName, "@") {
		l.skipLine()
	}
	return l
}

func (l *lexer) fail(format string, args ...any) {
	panic(&Error{Chunk: l.chunkName, Line: l.line, Message: fmt.Sprintf(format, args...)})
}

// peek returns the byte that is ahead of the offset by so many, or 0 past the end.
func (l *lexer) peek(ahead int) byte {
	if l.offset+ahead < len(l.source) {
		return l.source[l.offset+ahead]
	}
	return 0
}

func (l *lexer) atEnd() bool { return l.offset >= len(l.source) }

func (l *lexer) scan() token {
	l.skipBlanks()
	t := token{Span: Span{Start: l.offset, Line: l.line}}
	switch c := l.peek(0); {
	case l.atEnd():
		t.kind = kindEOF
	case isLetter(c):
		for isLetter(l.peek(0)) || isDigit(l.peek(0)) {
			l.offset++
		}
		t.kind, t.text = kindName, l.source[t.Start:l.offset]
		if isKeyword(t.text) {
			t.kind = tokenKind(t.text)
		}
	case isDigit(c) || c == '.' && isDigit(l.peek(1)):
		l.numeral(&t)
	case c == '"' || c == '\'':
		t.kind, t.text = kindString, l.quotedString()
	case c == '[' && (l.peek(1) == '[' || l.peek(1) == '='):
		level, ok := l.longBracket()
		if !ok {
			l.fail("invalid long string delimiter near '%s'", l.source[l.offset:l.offset+level+1])
		}
		t.kind, t.text = kindString, l.longString(level, "string")
	default:
		l.offset += l.symbolLength()
		t.kind = tokenKind(l.source[t.Start:l.offset])
	}
	t.End, t.EndLine = l.offset, l.line
	return t
}

func (l *lexer) symbolLength() int {
	switch l.source[l.offset:min(l.offset+2, len(l.source))] {
	case "..":
		if l.peek(2) == '.' {
			return 3
		}
		return 2
	case "==", "~=", "<=", ">=", "<<", ">>", "//", "::":
		return 2
	}
	return 1
}

// skipBlanks passes white space and comments.
func (l *lexer) skipBlanks() {
	for {
		l.skipSpace()
		if l.peek(0) != '-' || l.peek(1) != '-' {
			return
		}
		l.offset += 2
		if level, ok := l.longBracket(); ok {
			l.longString(level, "comment")
		} else {
			l.skipLine()
		}
	}
}

func (l *lexer) skipSpace() {
	for {
		switch l.peek(0) {
		case ' ', '\t', '\v', '\f':
			l.offset++
		case '\n', '\r':
			l.newline()
		default:
			return
		}
	}
}

func (l *lexer) skipLine() {
	for !l.atEnd() && !isNewline(l.source[l.offset]) {
		l.offset++
	}
}

// newline passes one line break: LF, CR, CRLF or LFCR.
func (l *lexer) newline() {
	if isNewline(l.peek(1)) && l.peek(1) != l.peek(0) {
		l.offset++
	}
	l.offset++
	l.line++
}

// describe shows a token as the end of an error message does.
func (l *lexer) describe(t token) string {
	text := l.source[t.Start:t.End]
	switch {
	case t.kind == kindEOF:
		return string(kindEOF)
	case t.kind == kindString && text[0] != '[':
		text = text[:1] + t.text + text[:1]
	case len(text) == 1 && (text[0] < ' ' || text[0] > '~'):
		text = fmt.Sprintf(`<\%d>`, text[0])
	}
	return "'" + text + "'"
}

func isKeyword(word string) bool {
	switch word {
	case "and", "break", "do", "else", "elseif", "end", "false", "for", "function", "goto", "if",
		"in", "local", "nil", "not", "or", "repeat", "return", "then", "true", "until", "while":
		return true
	}
	return false
}

func isNewline(c byte) bool { return c == '\n' || c == '\r' }
func isDigit(c byte) bool   { return c >= '0' && c <= '9' }
func isLetter(c byte) bool  { return c|0x20 >= 'a' && c|0x20 <= 'z' || c == '_' }

// hexDigit returns the value of a hexadecimal digit, or -1.
func hexDigit(c byte) int {
	switch {
	case isDigit(c):
		return int(c - '0')
	case c|0x20 >= 'a' && c|0x20 <= 'f':
		return int(c|0x20-'a') + 10
	}
	return -1
}
