package stdlib

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// A directive is one conversion of string.format, such as %-8.3f.
type directive struct {
	flags     string
	width     int
	precision int // -1 if absent
	verb      byte
}

func (d *directive) has(flag byte) bool {
	return d.flags != "" && strings.IndexByte(d.flags, flag) >= 0
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func stringFormat(L *lua.LState) int {
	var scratch [scratchSize]byte
	text, layout := scratch[:0], vm.CheckString(L, 1)
	for arg, step := 2, 0; ; step++ {
		vm.PollAt(L, step)
		at := strings.IndexByte(layout, '%')
		if at < 0 {
			return pushCopy(L, vm.AppendText(L, text, layout))
		}
		text, layout = vm.AppendText(L, text, layout[:at]), layout[at+1:]
		if strings.HasPrefix(layout, "%") {
			text, layout = append(text, '%'), layout[1:]
			continue
		}
		if arg > L.GetTop() {
			vm.ArgError(L, arg, "no value")
		}
		var d directive
		layout = d.parse(L, layout)
		text = d.appendArg(L, text, arg)
		arg++
	}
}

// rulesOf returns the flags that a verb accepts, and whether it takes a precision.
func rulesOf(verb byte) (flags string, precise, known bool) {
	switch verb {
	case 'd', 'i':
		return "-+ 0", true, true
	case 's':
		return "-", true, true
	case 'u':
		return "-0", true, true
	case 'o', 'x', 'X':
		return "-#0", true, true
	case 'a', 'A', 'e', 'E', 'f', 'g', 'G':
		return "-+ #0", true, true
	case 'c', 'p', 'q':
		return "-", false, true
	}
	return "", false, false
}

// maxModifiers is the most bytes between % and the verb.
const maxModifiers = 20

// parse reads the directive that layout starts with, less its %, and returns the rest.
func (d *directive) parse(L *lua.LState, layout string) string {
	size := 0
	for size < len(layout) && layout[size] <= '9' && strings.IndexByte("-+ #.0123456789", layout[size]) >= 0 {
		size++
	}
	if size > maxModifiers {
		vm.Raise(L, "invalid format string to 'format' (too long)")
	}
	if d.precision = -1; size < len(layout) {
		d.verb = layout[size]
	}
	flags, precise, known := rulesOf(d.verb)
	if !known {
		vm.Raise(L, "invalid conversion '%%%s' to 'format'", layout[:min(size+1, len(layout))])
	}
	if size == 0 {
		return layout[1:]
	}
	if d.verb == 'q' {
		vm.Raise(L, "specifier '%%q' cannot have modifiers")
	}
	rest := strings.TrimLeft(layout[:size], flags)
	if d.flags = layout[:size-len(rest)]; !strings.HasPrefix(rest, "0") {
		d.width, rest = twoDigits(rest)
	}
	if digits, ok := strings.CutPrefix(rest, "."); ok && precise {
		d.precision, rest = twoDigits(digits)
	}
	if rest != "" {
		vm.Raise(L, "invalid conversion specification: '%%%s'", layout[:size+1])
	}
	return layout[size+1:]
}

func twoDigits(text string) (n int, rest string) {
	for i := 0; i < 2 && text != "" && isDigit(text[0]); i++ {
		n, text = n*10+int(text[0]-'0'), text[1:]
	}
	return n, text
}

func (d *directive) appendArg(L *lua.LState, text []byte, arg int) []byte {
	start := len(text)
	switch d.verb {
	case 'd', 'i', 'u', 'o', 'x', 'X':
		return d.appendInteger(text, vm.CheckInteger(L, arg))
	case 's':
		shown := vm.Display(L, vm.Arg(L, arg))
		vm.Scanned(L, len(shown))
		if (d.flags != "" || d.width > 0 || d.precision >= 0) && strings.IndexByte(shown, 0) >= 0 {
			vm.ArgError(L, arg, "string contains zeros")
		}
		if d.precision >= 0 {
			shown = shown[:min(d.precision, len(shown))]
		}
		text = vm.AppendText(L, text, shown)
	case 'c':
		text = append(text, byte(vm.CheckInteger(L, arg)))
	case 'p':
		text = append(text, address(vm.Arg(L, arg))...)
	case 'q':
		return appendLiteral(L, text, arg)
	default:
		return d.appendFloat(text, vm.CheckFloat(L, arg))
	}
	return d.pad(text, start, -1)
}

func insertRun(text []byte, at, count int, filler byte) []byte {
	if count <= 0 {
		return text
	}
	text = append(text, make([]byte, count)...)
	copy(text[at+count:], text[at:])
	for i := range count {
		text[at+i] = filler
	}
	return text
}

// pad widens the field that begins at start. The 0 flag fills in at digits, unless that is -1.
func (d *directive) pad(text []byte, start, digits int) []byte {
	switch missing := d.width - (len(text) - start); {
	case missing <= 0:
		return text
	case d.has('-'):
		return insertRun(text, len(text), missing, ' ')
	case d.has('0') && digits >= 0:
		return insertRun(text, digits, missing, '0')
	default:
		return insertRun(text, start, missing, ' ')
	}
}

func (d *directive) appendSign(text []byte, negative bool) []byte {
	switch {
	case negative:
		return append(text, '-')
	case d.has('+'):
		return append(text, '+')
	case d.has(' '):
		return append(text, ' ')
	}
	return text
}

func (d *directive) matchCase(field []byte) {
	if d.verb < 'a' {
		for i, c := range field {
			field[i] = toUpper(c)
		}
	}
}

func (d *directive) appendInteger(text []byte, n int64) []byte {
	start, base, magnitude := len(text), 10, uint64(n)
	switch d.verb {
	case 'd', 'i':
		if text = d.appendSign(text, n < 0); n < 0 {
			magnitude = -magnitude
		}
	case 'o':
		base = 8
	case 'x', 'X':
		if base = 16; d.has('#') && n != 0 {
			text = append(text, "0x"...)
		}
	}
	digits := len(text)
	if n != 0 || d.precision != 0 {
		text = strconv.AppendUint(text, magnitude, base)
	}
	text = insertRun(text, digits, d.precision-(len(text)-digits), '0')
	if base == 8 && d.has('#') && (len(text) == digits || text[digits] != '0') {
		text = insertRun(text, digits, 1, '0')
	}
	if d.matchCase(text[start:]); d.precision >= 0 {
		digits = -1
	}
	return d.pad(text, start, digits)
}

func (d *directive) appendFloat(text []byte, f float64) []byte {
	start, verb, precision := len(text), toLower(d.verb), d.precision
	text = d.appendSign(text, math.Signbit(f))
	digits := len(text)
	if precision < 0 && verb != 'a' {
		precision = 6
	} else if precision == 0 && verb == 'g' {
		precision = 1
	}
	switch f = math.Abs(f); {
	case math.IsInf(f, 0):
		text, digits = append(text, "inf"...), -1
	case math.IsNaN(f):
		text, digits = append(text, "nan"...), -1
	case verb == 'a':
		text, digits = appendHexFloat(text, f, precision), digits+len("0x")
		if field := text[start:]; d.has('#') && bytes.IndexByte(field, '.') < 0 {
			text = insertRun(text, start+bytes.IndexByte(field, 'p'), 1, '.')
		}
	case d.has('#'):
		text = append(text, fmt.Sprintf("%#.*"+string(verb), precision, f)...)
	default:
		text = strconv.AppendFloat(text, f, verb, precision, 64)
	}
	d.matchCase(text[start:])
	return d.pad(text, start, digits)
}

// appendHexFloat drops the zero with which Go pads a short exponent.
func appendHexFloat(text []byte, f float64, precision int) []byte {
	// C begins a subnormal number with "0x0.", where Go shifts it.
	if least := math.Copysign(0x1p-1022, f); f != 0 && math.Abs(f) < math.Abs(least) {
		shifted := strconv.FormatFloat(f+least, 'x', precision, 64)
		return append(text, strings.NewReplacer("x1p-1021", "x1p-1022", "x1", "x0").Replace(shifted)...)
	}
	text = strconv.AppendFloat(text, f, 'x', precision, 64)
	if end := len(text); text[end-2] == '0' && text[end-4] == 'p' {
		return append(text[:end-2], text[end-1])
	}
	return text
}

// Lua keeps one copy of each string up to this length, so equal ones have the same address.
const internedString = 40

var addressSeed = maphash.MakeSeed()

func address(value lua.LValue) string {
	switch value := value.(type) {
	case *lua.LNilType, lua.LBool, lua.LNumber, vm.Int:
		return "(null)"
	case lua.LString:
		if len(value) <= internedString {
			return fmt.Sprintf("%#x", maphash.String(addressSeed, string(value))>>16)
		}
		return fmt.Sprintf("%p", vm.StringID(string(value)))
	}
	return fmt.Sprintf("%p", value)
}

// appendLiteral writes an argument as source text that gives the same value back.
func appendLiteral(L *lua.LState, text []byte, arg int) []byte {
	value := vm.Arg(L, arg)
	if n, whole := vm.AsInteger(value); n == math.MinInt64 {
		return append(text, "0x8000000000000000"...) // in decimal it would read as a float
	} else if whole {
		return strconv.AppendInt(text, n, 10)
	}
	switch value := value.(type) {
	case lua.LString:
		return appendQuoted(L, text, string(value))
	case *lua.LNilType, lua.LBool:
		return append(text, value.String()...)
	case lua.LNumber:
		switch f := float64(value); {
		case math.IsNaN(f):
			return append(text, "(0/0)"...)
		case math.IsInf(f, 1):
			return append(text, "1e9999"...)
		case math.IsInf(f, -1):
			return append(text, "-1e9999"...)
		default:
			return appendHexFloat(text, f, -1)
		}
	}
	vm.ArgError(L, arg, "value has no literal form")
	return nil
}

func appendQuoted(L *lua.LState, text []byte, value string) []byte {
	text = append(text, '"')
	for i, c := range []byte(value) {
		switch {
		case c == '"' || c == '\\' || c == '\n':
			text = append(text, '\\', c)
		case c >= ' ' && c != 0x7f:
			text = append(text, c)
		case i+1 < len(value) && isDigit(value[i+1]):
			text = append(text, '\\', '0'+c/100, '0'+c/10%10, '0'+c%10)
		default:
			text = strconv.AppendUint(append(text, '\\'), uint64(c), 10)
		}
		if i%vm.StepsPerPoll == vm.StepsPerPoll-1 {
			vm.Afford(L, len(text))
			vm.Poll(L)
		}
		vm.CheckSize(L, len(text))
	}
	return append(text, '"')
}
