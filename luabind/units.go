package luabind

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// A Duration is written as seconds, or with a unit, as in "500ms".
type Duration time.Duration

func (d Duration) String() string { return time.Duration(d).String() }

// UnmarshalText reads a duration.
func (d *Duration) UnmarshalText(text []byte) error {
	written := strings.ToLower(strings.ReplaceAll(string(text), " ", ""))
	if _, err := strconv.ParseFloat(written, 64); err == nil {
		written += "s"
	}
	parsed, err := time.ParseDuration(written)
	if err != nil || parsed < 0 {
		return fmt.Errorf(`%q is not a time: write seconds, or a unit as in "500ms"`, text)
	}
	*d = Duration(parsed)
	return nil
}

// A Size is written as bytes, or with a unit, as in "64MB". Units are powers of 1024.
type Size int64

var sizeUnits = map[string]float64{
	"": 1, "b": 1, "k": 1 << 10, "kb": 1 << 10, "kib": 1 << 10,
	"m": 1 << 20, "mb": 1 << 20, "mib": 1 << 20, "g": 1 << 30, "gb": 1 << 30, "gib": 1 << 30,
}

// UnmarshalText reads a size.
func (s *Size) UnmarshalText(text []byte) error {
	written := strings.ToLower(strings.ReplaceAll(string(text), " ", ""))
	unit := strings.TrimLeft(written, "0123456789.")
	count, err := strconv.ParseFloat(strings.TrimSuffix(written, unit), 64)
	if err != nil || sizeUnits[unit] == 0 || count*sizeUnits[unit] >= math.MaxInt64 {
		return fmt.Errorf(`%q is not a size: write bytes, or a unit as in "64MB"`, text)
	}
	*s = Size(count * sizeUnits[unit])
	return nil
}

// A LogFormat is "text" or "json".
type LogFormat string

// UnmarshalText reads a format's name.
func (f *LogFormat) UnmarshalText(text []byte) error {
	name := strings.ToLower(strings.TrimSpace(string(text)))
	if name != "text" && name != "json" {
		return fmt.Errorf(`%q is not a log format: write "text" or "json"`, text)
	}
	*f = LogFormat(name)
	return nil
}
