package stdlib

import (
	"fmt"
	"math"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// C counts years from 1900 in 32 bits, and Lua refuses dates beyond that.
const (
	baseYear   = 1900
	maxSeconds = 1 << 56 // a little past the last such year
)

func representable(t time.Time) bool {
	year := t.Year() - baseYear
	return math.MinInt32 <= year && year <= math.MaxInt32
}

var dateShape = vm.NewShape("year", "month", "day", "hour", "min", "sec", "yday", "wday", "isdst")

// dateFields returns the values for dateShape.
func dateFields(L *lua.LState, t time.Time) (values [9]lua.LValue) {
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	for i, n := range [...]int{year, int(month), day, hour, minute, second, t.YearDay(), int(t.Weekday()) + 1} {
		values[i] = vm.BoxInteger(L, int64(n))
	}
	values[8] = lua.LBool(t.IsDST())
	return values
}

func osDiffTime(L *lua.LState) int {
	return pushFloat(L, float64(vm.CheckInteger(L, 1))-float64(vm.CheckInteger(L, 2)))
}

func osTime(L *lua.LState) int {
	if vm.Arg(L, 1) == lua.LNil {
		return vm.PushInteger(L, vm.RuntimeOf(L).Host.Now().Unix())
	}
	date := vm.CheckTable(L, 1)
	const required = -1
	field := func(name string, otherwise, base int64) int {
		value := vm.Index(L, date, lua.LString(name))
		n, whole := vm.ToInteger(value)
		switch {
		case value == lua.LNil && otherwise == required:
			vm.Raise(L, "field '%s' missing in date table", name)
		case value == lua.LNil:
			n = otherwise
		case !whole:
			vm.Raise(L, "field '%s' is not an integer", name)
		case n < math.MinInt32+base || n > math.MaxInt32+base:
			vm.Raise(L, "field '%s' is out-of-bound", name)
		}
		return int(n)
	}
	wall := time.Date(field("year", required, baseYear), time.Month(field("month", required, 1)), field("day", required, 1),
		field("hour", 12, 0), field("min", 0, 0), field("sec", 0, 0), 0, time.UTC)
	t := localMoment(wall, vm.Index(L, date, lua.LString("isdst")))
	if !representable(t) {
		vm.Raise(L, "time result cannot be represented in this installation")
	}
	for i, value := range dateFields(L, t) {
		vm.SetIndex(L, date, dateShape.Names()[i], value)
	}
	return vm.PushInteger(L, t.Unix())
}

// localMoment finds when local clocks show wall. As in C, isdst says which of the
// zone's offsets is meant, and an hour that clocks skip is read with the offset before it.
func localMoment(wall time.Time, isdst lua.LValue) time.Time {
	withOffsetOf := func(t time.Time) time.Time {
		_, offset := t.Zone()
		return time.Unix(wall.Unix()-int64(offset), 0)
	}
	const day = 24 * time.Hour
	t := withOffsetOf(wall.Add(-day).Local())
	if later := withOffsetOf(t); withOffsetOf(later).Equal(later) {
		t = later
	}
	if isdst == lua.LNil || t.IsDST() == lua.LVAsBool(isdst) {
		return t
	}
	start, end := t.ZoneBounds()
	for _, neighbour := range []time.Time{start.Add(-time.Second), end} {
		if neighbour.IsDST() != t.IsDST() && neighbour.Sub(t).Abs() < 366*day {
			return withOffsetOf(neighbour)
		}
	}
	return t
}

func osDate(L *lua.LState) int {
	format, inUTC := strings.CutPrefix(optString(L, 1, "%c"), "!")
	seconds := optInteger(L, 2, vm.RuntimeOf(L).Host.Now().Unix())
	t := time.Unix(seconds, 0)
	if inUTC {
		t = t.In(greenwich)
	}
	if seconds < -maxSeconds || seconds > maxSeconds || !representable(t) {
		vm.Raise(L, "date result cannot be represented in this installation")
	}
	if format == "*t" {
		values := dateFields(L, t)
		return push(L, dateShape.New(values[:]...))
	}
	return pushBuilt(L, string(appendDate(L, nil, format, t)))
}

var greenwich = time.FixedZone("GMT", 0)

// The conversions that Go has a layout for, and those that stand for several others.
var (
	dateLayouts = [256]string{
		'a': "Mon", 'A': "Monday", 'b': "Jan", 'B': "January", 'd': "02", 'e': "_2", 'h': "Jan", 'H': "15", 'I': "03",
		'j': "002", 'm': "01", 'M': "04", 'n': "\n", 'p': "PM", 'S': "05", 't': "\t", 'y': "06", 'z': "-0700", 'Z': "MST", '%': "%",
	}
	dateCompounds = [256]string{
		'c': "%a %b %e %T %Y", 'D': "%m/%d/%y", 'F': "%Y-%m-%d", 'r': "%I:%M:%S %p", 'R': "%H:%M", 'T': "%H:%M:%S",
		'x': "%D", 'X': "%T",
	}
)

func appendDate(L *lua.LState, text []byte, format string, t time.Time) []byte {
	for count := 0; ; count++ {
		before, rest, found := strings.Cut(format, "%")
		if text = vm.AppendText(L, text, before); !found {
			return text
		}
		letter, size := dateConversion(rest)
		if layout := dateLayouts[letter]; layout != "" {
			text = t.AppendFormat(text, layout)
		} else if compound := dateCompounds[letter]; compound != "" {
			text = appendDate(L, text, compound, t)
		} else if n, width := dateNumber(letter, t); width > 0 {
			text = fmt.Appendf(text, "%0*d", width, n)
		} else {
			vm.ArgError(L, 1, "invalid conversion specifier '%%%s'", rest)
		}
		format = rest[size:]
		vm.PollAt(L, count)
	}
}

// dateConversion looks past E and O, which change nothing in the C locale.
func dateConversion(rest string) (letter byte, size int) {
	switch {
	case rest == "":
		return 0, 0
	case len(rest) > 1 && rest[0] == 'E' && strings.Contains("cCxXyY", rest[1:2]),
		len(rest) > 1 && rest[0] == 'O' && strings.Contains("deHImMSuUVwWy", rest[1:2]):
		return rest[1], 2
	}
	return rest[0], 1
}

// dateNumber returns a width of 0 for a letter that is not a conversion.
func dateNumber(letter byte, t time.Time) (n, width int) {
	isoYear, isoWeek := t.ISOWeek()
	sinceSunday := int(t.Weekday())
	sinceMonday := (sinceSunday + 6) % 7
	switch letter {
	case 'Y':
		return t.Year(), 1
	case 'C':
		return t.Year() / 100, 2
	case 'G':
		return isoYear, 1
	case 'g':
		return isoYear % 100, 2
	case 'V':
		return isoWeek, 2
	case 'u':
		return sinceMonday + 1, 1
	case 'w':
		return sinceSunday, 1
	case 'U':
		return (t.YearDay() + 6 - sinceSunday) / 7, 2
	case 'W':
		return (t.YearDay() + 6 - sinceMonday) / 7, 2
	}
	return 0, 0
}
