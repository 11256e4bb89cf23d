package vm

import (
	"bytes"
	"errors"
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// An Int is a Lua integer. A lua.LNumber is always a float.
type Int int64

func (i Int) String() string       { return strconv.FormatInt(int64(i), 10) }
func (i Int) Type() lua.LValueType { return lua.LTNumber }

// An LValue can only point at its number. Small integers are all there from the start, and
// other numbers are written to pages. One number keeps its whole page alive, so pages are short.
const leastSmall = -1024

type numberPage [16]int64

var smallIntegers [1<<16 - leastSmall]int64

func init() {
	for i := range smallIntegers {
		smallIntegers[i] = int64(i + leastSmall)
	}
}

func isSmall(i int64) bool { return uint64(i-leastSmall) < uint64(len(smallIntegers)) }

// Integer returns the Lua value of i.
func Integer(i int64) lua.LValue {
	if isSmall(i) {
		return intAt(&smallIntegers[i-leastSmall])
	}
	return Int(i)
}

// BoxInteger is Integer, without an allocation for each large number.
func BoxInteger(L *lua.LState, i int64) lua.LValue { return RuntimeOf(L).integer(i) }

// PushInteger pushes i and returns 1.
func PushInteger(L *lua.LState, i int64) int { return Return(L, BoxInteger(L, i)) }

// Float is lua.LNumber(f), without an allocation for each.
func Float(L *lua.LState, f float64) lua.LValue { return RuntimeOf(L).float(f) }

func (rt *Runtime) integer(i int64) lua.LValue {
	if isSmall(i) {
		return intAt(&smallIntegers[i-leastSmall])
	}
	if rt.unused == 0 {
		rt.turnPage()
	}
	return intAt(rt.write(i))
}

func (rt *Runtime) float(f float64) lua.LValue {
	if rt.unused == 0 {
		rt.turnPage()
	}
	return floatAt(rt.write(int64(math.Float64bits(f))))
}

//go:noinline
func (rt *Runtime) turnPage() { rt.page, rt.unused = new(numberPage), uint(len(numberPage{})) }

func (rt *Runtime) write(bits int64) *int64 {
	rt.unused--
	place := &rt.page[rt.unused%uint(len(numberPage{}))]
	*place = bits
	return place
}

// AsInteger returns v if math.type calls it an integer.
func AsInteger(v lua.LValue) (int64, bool) {
	i, ok := v.(Int)
	return int64(i), ok
}

func floatToInteger(f float64) (int64, bool) {
	return int64(f), f >= -(1<<63) && f < 1<<63 && float64(int64(f)) == f
}

// IsNumber reports whether v is an integer or a float.
func IsNumber(v lua.LValue) bool {
	switch v.(type) {
	case lua.LNumber, Int:
		return true
	}
	return false
}

// ToNumber returns v if it is a number, or the number that a string spells.
func ToNumber(v lua.LValue) (lua.LValue, bool) {
	if text, ok := v.(lua.LString); ok {
		return ParseNumber(string(text))
	}
	return v, IsNumber(v)
}

// ToInteger converts a number or numeric string that has an exact integer value.
func ToInteger(v lua.LValue) (int64, bool) {
	switch v := v.(type) {
	case lua.LNumber:
		return floatToInteger(float64(v))
	case Int:
		return int64(v), true
	case lua.LString:
		if number, ok := ParseNumber(string(v)); ok {
			return ToInteger(number)
		}
	}
	return 0, false
}

// ToFloat converts a number or numeric string.
func ToFloat(v lua.LValue) (float64, bool) {
	switch v := v.(type) {
	case lua.LNumber:
		return float64(v), true
	case Int:
		return float64(v), true
	case lua.LString:
		if number, ok := ParseNumber(string(v)); ok {
			return ToFloat(number)
		}
	}
	return 0, false
}

// ToString converts a string or a number.
func ToString(v lua.LValue) (string, bool) {
	switch v := v.(type) {
	case lua.LString:
		return string(v), true
	case lua.LNumber, Int:
		var scratch [32]byte
		return string(AppendNumber(scratch[:0], v)), true
	}
	return "", false
}

// AppendNumber appends a number as tostring writes it.
func AppendNumber(text []byte, number lua.LValue) []byte {
	if i, ok := AsInteger(number); ok {
		return strconv.AppendInt(text, i, 10)
	}
	switch f := float64(number.(lua.LNumber)); {
	case math.IsInf(f, 1):
		return append(text, "inf"...)
	case math.IsInf(f, -1):
		return append(text, "-inf"...)
	case math.IsNaN(f) && math.Signbit(f):
		return append(text, "-nan"...)
	case math.IsNaN(f):
		return append(text, "nan"...)
	default:
		start := len(text)
		text = strconv.AppendFloat(text, f, 'g', 14, 64)
		if !bytes.ContainsAny(text[start:], ".e") {
			text = append(text, ".0"...)
		}
		return text
	}
}

// ParseNumber reads a Lua numeral, with an optional sign and surrounding space.
func ParseNumber(text string) (lua.LValue, bool) {
	text = strings.Trim(text, " \t\n\r\v\f")
	digits := text
	if digits != "" && (digits[0] == '-' || digits[0] == '+') {
		digits = digits[1:]
	}
	// Go would also take "inf", "nan" and underscores.
	if digits == "" || digits[0] != '.' && (digits[0] < '0' || digits[0] > '9') || strings.Contains(digits, "_") {
		return nil, false
	}
	if len(digits) > 2 && digits[0] == '0' && digits[1]|0x20 == 'x' {
		if i, ok := parseWrappingHex(digits[2:]); ok {
			if text[0] == '-' {
				i = -i
			}
			return Integer(i), true
		}
		if !strings.ContainsAny(digits, "pP") {
			text += "p0"
		}
	} else if !strings.ContainsAny(digits, ".eE") {
		if i, err := strconv.ParseInt(text, 10, 64); err == nil {
			return Integer(i), true
		}
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return nil, false
	}
	return lua.LNumber(f), true
}

func parseWrappingHex(digits string) (int64, bool) {
	if strings.Trim(digits, "0123456789abcdefABCDEF") != "" {
		return 0, false
	}
	low, err := strconv.ParseUint(digits[max(len(digits)-16, 0):], 16, 64)
	return int64(low), err == nil
}
