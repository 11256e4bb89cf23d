package vm

import (
	"errors"
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// WideLimit is where a float64 stops counting exactly.
const WideLimit = 1 << 53

// An Int is an integer of magnitude WideLimit or more. Smaller ones are always
// LNumbers, and an LNumber of that magnitude is a float. The VM takes an Int for
// userdata, which makes it compare by value and consult intMetatable.
type Int int64

func (i Int) String() string       { return strconv.FormatInt(int64(i), 10) }
func (i Int) Type() lua.LValueType { return lua.LTUserData }

// Integer returns the Lua value of i.
func Integer(i int64) lua.LValue {
	switch {
	case uint64(i) < uint64(len(smallNumbers)):
		return smallNumbers[i]
	case -WideLimit < i && i < WideLimit:
		return lua.LNumber(i)
	}
	return Int(i)
}

// PushInteger pushes i and returns 1. It is quicker than pushing Integer(i).
func PushInteger(L *lua.LState, i int64) int {
	L.Push(BoxInteger(L, i))
	return 1
}

// BoxInteger is Integer, without an allocation for each number.
func BoxInteger(L *lua.LState, i int64) lua.LValue {
	if uint64(i) < uint64(len(smallNumbers)) {
		return smallNumbers[i]
	}
	return boxLargeInteger(L, i)
}

func boxLargeInteger(L *lua.LState, i int64) lua.LValue {
	if -WideLimit < i && i < WideLimit {
		return boxFloat(L, float64(i))
	}
	return Int(i)
}

// AsInteger returns v if math.type calls it an integer.
func AsInteger(v lua.LValue) (int64, bool) {
	switch v := v.(type) {
	case lua.LNumber:
		if i := int64(v); lua.LNumber(i) == v && -WideLimit < i && i < WideLimit {
			return i, true
		}
	case Int:
		return int64(v), true
	}
	return 0, false
}

// IsNumber reports whether v is a number, small or wide.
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
		return int64(v), v >= -(1<<63) && v < 1<<63 && lua.LNumber(int64(v)) == v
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
		if !strings.ContainsAny(Bytes(text[start:]), ".e") {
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
