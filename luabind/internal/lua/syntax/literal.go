package syntax

import (
	"errors"
	"strconv"
	"strings"
)

func (l *lexer) numeral(t *token) {
	hex := l.peek(0) == '0' && l.peek(1)|0x20 == 'x'
	exponent := byte('e')
	if hex {
		exponent = 'p'
		l.offset += 2
	}
	for c := l.peek(0); hexDigit(c) >= 0 || c == '.' || c|0x20 == exponent; c = l.peek(0) {
		if c|0x20 == exponent && (l.peek(1) == '+' || l.peek(1) == '-') {
			l.offset++
		}
		l.offset++
	}
	touchesName := isLetter(l.peek(0))
	if touchesName {
		l.offset++
	}
	text := l.source[t.Start:l.offset]
	if touchesName || !t.setNumber(text, hex) {
		l.fail("malformed number near '%s'", text)
	}
}

func (t *token) setNumber(text string, hex bool) bool {
	var err error
	t.kind = kindInteger
	switch {
	case hex && !strings.ContainsAny(text, ".pP"):
		for _, c := range []byte(text[2:]) { // wraps around, as Lua's hexadecimal integers do
			t.integer = t.integer<<4 | int64(hexDigit(c))
		}
		return len(text) > 2
	case hex && !strings.ContainsAny(text, "pP"):
		text += "p0"
	case !strings.ContainsAny(text, ".eE"):
		if t.integer, err = strconv.ParseInt(text, 10, 64); err == nil {
			return true
		}
	}
	t.kind = kindFloat
	t.float, err = strconv.ParseFloat(text, 64)
	return err == nil || errors.Is(err, strconv.ErrRange)
}

// longBracket counts the = signs after a [ at the offset, and reports whether another [ follows.
func (l *lexer) longBracket() (level int, ok bool) {
	if l.peek(0) != '[' {
		return 0, false
	}
	for l.peek(level+1) == '=' {
		level++
	}
	return level, l.peek(level+1) == '['
}

func (l *lexer) longString(level int, what string) string {
	firstLine, closer := l.line, "]"+strings.Repeat("=", level)+"]"
	l.offset += len(closer)
	if isNewline(l.peek(0)) {
		l.newline()
	}
	end := len(l.source)
	length := strings.Index(l.source[l.offset:], closer)
	if length >= 0 {
		end = l.offset + length
	}
	text := make([]byte, 0, end-l.offset)
	for l.offset < end {
		if c := l.source[l.offset]; isNewline(c) {
			l.newline()
			text = append(text, '\n')
		} else {
			l.offset++
			text = append(text, c)
		}
	}
	if length < 0 {
		l.fail("unfinished long %s (starting at line %d) near <eof>", what, firstLine)
	}
	l.offset += len(closer)
	return string(text)
}

func (l *lexer) quotedString() string {
	quote := l.source[l.offset]
	l.offset++
	text := append(make([]byte, 0, 64), quote) // messages show the opening quote
	for {
		switch c := l.peek(0); {
		case l.atEnd():
			l.fail("unfinished string near <eof>")
		case isNewline(c):
			l.fail("unfinished string near '%s'", string(text))
		case c == quote:
			l.offset++
			return string(text[1:])
		case c == '\\':
			start := l.offset
			var fault string
			if text, fault = l.escape(text); fault != "" {
				l.fail("%s near '%s%s'", fault, string(text), l.source[start:min(l.offset+1, len(l.source))])
			}
		default:
			text = append(text, c)
			l.offset++
		}
	}
}

// escape appends the value of an escape sequence. After a fault, the offset is at the bad byte.
func (l *lexer) escape(text []byte) (longer []byte, fault string) {
	l.offset++
	c := l.peek(0)
	switch simple := strings.IndexByte(`abfnrtv\"'`, c); {
	case l.atEnd():
		return text, ""
	case simple >= 0:
		l.offset++
		return append(text, "\a\b\f\n\r\t\v\\\"'"[simple]), ""
	case isNewline(c):
		l.newline()
		return append(text, '\n'), ""
	case c == 'z':
		l.offset++
		l.skipSpace()
		return text, ""
	case c == 'x':
		value := 0
		for range 2 {
			l.offset++
			digit := hexDigit(l.peek(0))
			if digit < 0 {
				return text, "hexadecimal digit expected"
			}
			value = value<<4 | digit
		}
		l.offset++
		return append(text, byte(value)), ""
	case c == 'u':
		return l.unicodeEscape(text)
	case isDigit(c):
		value := 0
		for end := l.offset + 3; l.offset < end && isDigit(l.peek(0)); l.offset++ {
			value = value*10 + int(l.peek(0)-'0')
		}
		if value > 255 {
			return text, "decimal escape too large"
		}
		return append(text, byte(value)), ""
	}
	return text, "invalid escape sequence"
}

func (l *lexer) unicodeEscape(text []byte) (longer []byte, fault string) {
	l.offset++
	if l.peek(0) != '{' {
		return text, "missing '{'"
	}
	l.offset++
	if hexDigit(l.peek(0)) < 0 {
		return text, "hexadecimal digit expected"
	}
	var code uint64
	for ; hexDigit(l.peek(0)) >= 0; l.offset++ {
		if code = code<<4 | uint64(hexDigit(l.peek(0))); code >= 1<<31 {
			return text, "UTF-8 value too large"
		}
	}
	if l.peek(0) != '}' {
		return text, "missing '}'"
	}
	l.offset++
	return appendUTF8(text, uint32(code)), ""
}

// appendUTF8 encodes a code below 2^31 as Lua does: surrogates and up to six bytes are allowed.
func appendUTF8(text []byte, code uint32) []byte {
	if code < 0x80 {
		return append(text, byte(code))
	}
	trailing := 1
	for code >= 1<<(5*trailing+6) && trailing < 5 {
		trailing++
	}
	text = append(text, ^byte(0x7f>>trailing)|byte(code>>(6*trailing)))
	for i := trailing - 1; i >= 0; i-- {
		text = append(text, 0x80|byte(code>>(6*i))&0x3f)
	}
	return text
}
