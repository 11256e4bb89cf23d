package cjson

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host/pack"
	"luanet/luabind/internal/lua/vm"
)

// A token is named as lua-cjson's errors name it.
type token uint8

const (
	tokenEnd token = iota
	tokenObjectBegin
	tokenObjectEnd
	tokenArrayBegin
	tokenArrayEnd
	tokenColon
	tokenComma
	tokenString
	tokenNumber
	tokenInteger
	tokenBoolean
	tokenNull
	tokenError
)

var tokenNames = [...]string{
	"T_END", "T_OBJ_BEGIN", "T_OBJ_END", "T_ARR_BEGIN", "T_ARR_END", "T_COLON", "T_COMMA",
	"T_STRING", "T_NUMBER", "T_INTEGER", "T_BOOLEAN", "T_NULL",
}

var punctuation = [256]token{
	'{': tokenObjectBegin, '}': tokenObjectEnd, '[': tokenArrayBegin, ']': tokenArrayEnd, ':': tokenColon, ',': tokenComma,
}

type scanner struct {
	*settings
	L     *lua.LState
	input string
	at    int
	// These describe the last token.
	start  int
	text   string     // of a string, perhaps within input; or the cause of an error
	scalar lua.LValue // of a number, a boolean or null
}

func (s *scanner) fail(at int, cause string) token {
	s.start, s.text = at, cause
	return tokenError
}

func (s *scanner) next() token {
	for ; s.at < len(s.input); s.at++ {
		c := s.input[s.at]
		if c == ' ' || c == '\n' || c == '\t' || c == '\r' {
			continue
		}
		s.start = s.at
		switch rest := s.input[s.at:]; {
		case punctuation[c] != 0:
			s.at++
			return punctuation[c]
		case c == '"':
			return s.string()
		case c == '-' || isDigit(c):
			return s.number()
		case s.allowComments && strings.HasPrefix(rest, "//"):
			comment, _, _ := strings.Cut(rest, "\n")
			s.at += len(comment) - 1
		case s.allowComments && strings.HasPrefix(rest, "/*"):
			comment, _, closed := strings.Cut(rest[2:], "*/")
			if !closed {
				return s.fail(len(s.input), "unclosed multi-line comment")
			}
			s.at += len(comment) + 3
		default:
			return s.word(rest)
		}
	}
	s.start = s.at
	return tokenEnd
}

func (s *scanner) word(rest string) token {
	literal := func(word string, kind token, value lua.LValue) token {
		s.at, s.scalar = s.at+len(word), value
		return kind
	}
	switch {
	case strings.HasPrefix(rest, "true"):
		return literal("true", tokenBoolean, lua.LTrue)
	case strings.HasPrefix(rest, "false"):
		return literal("false", tokenBoolean, lua.LFalse)
	case strings.HasPrefix(rest, "null"):
		return literal("null", tokenNull, pack.Null)
	case s.decodeInvalid && (rest[0] == '+' || nonFinite(rest) != ""):
		return s.number()
	case strings.Trim(rest, "\x00") == "":
		return tokenEnd // a C client's terminator
	}
	return s.fail(s.at, "invalid token")
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// nonFinite returns the word for infinity or NaN that text begins with, if any.
func nonFinite(text string) string {
	if text == "" || isDigit(text[0]) {
		return ""
	}
	for _, word := range [...]string{"infinity", "inf", "nan"} {
		if len(text) >= len(word) && strings.EqualFold(text[:len(word)], word) {
			return word
		}
	}
	return ""
}

// accept steps over one of chars.
func (s *scanner) accept(chars string) bool {
	found := s.at < len(s.input) && strings.IndexByte(chars, s.input[s.at]) >= 0
	if found {
		s.at++
	}
	return found
}

func (s *scanner) digits(hex bool) int {
	first := s.at
	for s.at < len(s.input) && (isDigit(s.input[s.at]) || hex && 'a' <= s.input[s.at]|0x20 && s.input[s.at]|0x20 <= 'f') {
		s.at++
	}
	return s.at - first
}

// number reads as much as C's strtod would.
func (s *scanner) number() token {
	s.accept("+-")
	rest := s.input[s.at:]
	word, padded := nonFinite(rest), len(rest) > 1 && rest[0] == '0' && isDigit(rest[1])
	hex := len(rest) > 2 && rest[0] == '0' && rest[1]|0x20 == 'x'
	if !s.decodeInvalid && (word != "" || padded || hex) {
		return s.fail(s.start, "invalid number")
	}
	if word != "" {
		s.at += len(word)
		f, _ := strconv.ParseFloat(word, 64)
		if s.input[s.start] == '-' {
			f = -f
		}
		s.scalar = lua.LNumber(f)
		return tokenNumber
	}
	exponent := "eE"
	if hex {
		s.at, exponent = s.at+2, "pP"
	}
	count, whole := s.digits(hex), s.at
	if s.accept(".") {
		count += s.digits(hex)
	}
	if count == 0 {
		return s.fail(s.start, "invalid number")
	}
	if mantissa := s.at; s.accept(exponent) {
		if s.accept("+-"); s.digits(false) == 0 {
			s.at = mantissa
		}
	}
	return s.convert(s.input[s.start:s.at], hex, s.at == whole)
}

func (s *scanner) convert(numeral string, hex, whole bool) token {
	if hex {
		s.scalar, _ = vm.ParseNumber(numeral)
		return tokenNumber
	}
	if whole {
		if i, err := strconv.ParseInt(numeral, 10, 64); err == nil {
			s.scalar = vm.Integer(i)
			return tokenInteger
		}
	}
	f, _ := strconv.ParseFloat(numeral, 64) // out of range is an infinity
	s.scalar = vm.Float(s.L, f)
	return tokenNumber
}

func (s *scanner) string() token {
	var unescaped []byte
	input, copied := s.input, s.at+1
	for at := copied; ; {
		for at < len(input) && input[at] != '"' && input[at] != '\\' && input[at] != 0 {
			at++
		}
		switch {
		case at == len(input) || input[at] == 0:
			return s.fail(at, "unexpected end of string")
		case input[at] == '"':
			if s.at, s.text = at+1, input[copied:at]; unescaped != nil {
				s.text = vm.Bytes(append(unescaped, s.text...))
			}
			return tokenString
		}
		c, size, problem := unescape(input[at:])
		if problem != "" {
			return s.fail(at, problem)
		}
		unescaped = utf8.AppendRune(append(unescaped, input[copied:at]...), c)
		at += size
		copied = at
	}
}

// unescape reads the escape that text begins with.
func unescape(text string) (c rune, size int, problem string) {
	const unitSize = len(`\u0000`)
	if !strings.HasPrefix(text, `\u`) {
		if len(text) < 2 || strings.IndexByte(escapeLetters, text[1]) < 0 {
			return 0, 0, "invalid escape code"
		}
		return rune(escapedBytes[strings.IndexByte(escapeLetters, text[1])]), 2, ""
	}
	unit := func(text string) rune {
		if len(text) >= unitSize && strings.HasPrefix(text, `\u`) {
			if code, err := strconv.ParseUint(text[2:unitSize], 16, 16); err == nil {
				return rune(code)
			}
		}
		return -1
	}
	if c = unit(text); c >= 0 && !utf16.IsSurrogate(c) {
		return c, unitSize, ""
	} else if c >= 0 {
		if c = utf16.DecodeRune(c, unit(text[unitSize:])); c != utf8.RuneError {
			return c, 2 * unitSize, ""
		}
	}
	return 0, 0, "invalid unicode escape code"
}
