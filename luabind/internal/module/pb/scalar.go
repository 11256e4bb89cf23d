package pb

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"luanet/luabind/internal/lua/vm"
)

// formatLetters names each protoreflect.Kind in the formats of pb.buffer and pb.slice.
const formatLetters = "!FfIUiXxbtgSsuvyYjJ"

var wireNames = [8]string{"varint", "64bit", "bytes", "gstart", "gend", "32bit", "<unknown>", "<unknown>"}

const wireLetters = "vqs!!d"

func wireType(kind protoreflect.Kind) protowire.Type {
	switch kind {
	case protoreflect.FloatKind, protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind:
		return protowire.Fixed32Type
	case protoreflect.DoubleKind, protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind:
		return protowire.Fixed64Type
	case protoreflect.StringKind, protoreflect.BytesKind, protoreflect.MessageKind:
		return protowire.BytesType
	case protoreflect.GroupKind:
		return protowire.StartGroupType
	}
	return protowire.VarintType
}

// toInteger also reads "#123" and "#-0x7B", and any number up to 2^64-1 in a string.
func toInteger(value lua.LValue) (uint64, bool) {
	text, isText := value.(lua.LString)
	if !isText {
		i, ok := vm.ToInteger(value)
		return uint64(i), ok
	}
	digits, base := strings.TrimLeft(string(text), "#+-"), 10
	negative := strings.Count(string(text[:len(text)-len(digits)]), "-")%2 == 1
	if len(digits) > 2 && strings.EqualFold(digits[:2], "0x") {
		digits, base = digits[2:], 16
	}
	magnitude, err := strconv.ParseUint(digits, base, 64)
	if err != nil {
		i, ok := vm.ToInteger(value)
		return uint64(i), ok
	}
	if negative {
		return -magnitude, true
	}
	return magnitude, true
}

func checkInteger(L *lua.LState, n int) uint64 {
	i, ok := toInteger(vm.Arg(L, n))
	if text, isText := vm.ToString(vm.Arg(L, n)); !ok && isText {
		vm.Raise(L, "integer format error: '%s'", text)
	} else if !ok {
		vm.TypeError(L, n, "number/string")
	}
	return i
}

// toBits returns what the wire holds for a value of a numeric kind.
func toBits(kind protoreflect.Kind, value lua.LValue) (uint64, bool) {
	switch kind {
	case protoreflect.BoolKind:
		return protowire.EncodeBool(lua.LVAsBool(value)), true
	case protoreflect.DoubleKind:
		f, ok := vm.ToFloat(value)
		return math.Float64bits(f), ok
	case protoreflect.FloatKind:
		f, ok := vm.ToFloat(value)
		return uint64(math.Float32bits(float32(f))), ok
	}
	i, ok := toInteger(value)
	switch kind {
	case protoreflect.Int32Kind:
		i = uint64(int32(i))
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind:
		i = uint64(uint32(i))
	case protoreflect.Sint32Kind:
		i = protowire.EncodeZigZag(int64(int32(i)))
	case protoreflect.Sint64Kind:
		i = protowire.EncodeZigZag(int64(i))
	}
	return i, ok
}

// appendScalar also reports whether the value is its kind's zero. It returns nil for a value of the wrong type.
func appendScalar(out []byte, kind protoreflect.Kind, value lua.LValue) (_ []byte, zero bool) {
	wire := wireType(kind)
	if wire == protowire.BytesType {
		if data, ok := toData(value); ok {
			return protowire.AppendString(out, data), data == ""
		}
	} else if bits, ok := toBits(kind, value); ok {
		switch wire {
		case protowire.VarintType:
			return protowire.AppendVarint(out, bits), bits == 0
		case protowire.Fixed32Type:
			return protowire.AppendFixed32(out, uint32(bits)), bits == 0
		case protowire.Fixed64Type:
			return protowire.AppendFixed64(out, bits), bits == 0
		}
	}
	return nil, false
}

func expectedFor(kind protoreflect.Kind) string {
	if wireType(kind) == protowire.BytesType {
		return "string"
	}
	return "number/'#number'"
}

// An integerMode says how to give Lua an integer that needs more than 32 bits.
type integerMode uint8

const (
	asNumber integerMode = iota
	asDecimal
	asHex
)

func (mode integerMode) signed(i int64) lua.LValue {
	if i >= 0 {
		return mode.unsigned(uint64(i))
	} else if mode == asNumber || i >= math.MinInt32 {
		return vm.Integer(i)
	}
	return mode.text("#-", -uint64(i))
}

func (mode integerMode) unsigned(i uint64) lua.LValue {
	if mode == asNumber || i <= math.MaxUint32 {
		return vm.Integer(int64(i))
	}
	return mode.text("#", i)
}

func (mode integerMode) text(prefix string, magnitude uint64) lua.LValue {
	if mode == asHex {
		return lua.LString(fmt.Sprintf("%s0x%X", prefix, magnitude))
	}
	return lua.LString(prefix + strconv.FormatUint(magnitude, 10))
}

// fromBits undoes toBits.
func (mode integerMode) fromBits(kind protoreflect.Kind, bits uint64) lua.LValue {
	switch kind {
	case protoreflect.BoolKind:
		return lua.LBool(bits != 0)
	case protoreflect.DoubleKind:
		return lua.LNumber(math.Float64frombits(bits))
	case protoreflect.FloatKind:
		return lua.LNumber(math.Float32frombits(uint32(bits)))
	case protoreflect.Int32Kind, protoreflect.Sfixed32Kind, protoreflect.EnumKind:
		return vm.Integer(int64(int32(bits)))
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		return vm.Integer(int64(uint32(bits)))
	case protoreflect.Sint32Kind:
		return vm.Integer(protowire.DecodeZigZag(uint64(uint32(bits))))
	case protoreflect.Sint64Kind:
		return mode.signed(protowire.DecodeZigZag(bits))
	case protoreflect.Int64Kind, protoreflect.Sfixed64Kind:
		return mode.signed(int64(bits))
	}
	return mode.unsigned(bits)
}

// A reader stands at a place in data. Its methods raise on bad input.
type reader struct {
	data []byte
	at   int
}

func (r *reader) more() bool { return r.at < len(r.data) }

func (r *reader) advance(L *lua.LState, size int, what string) {
	if size < 0 {
		vm.Raise(L, "invalid %s value at offset %d", what, r.at+1)
	}
	r.at += size
}

func (r *reader) bits(L *lua.LState, wire protowire.Type) uint64 {
	switch rest := r.data[r.at:]; wire {
	case protowire.VarintType:
		bits, size := protowire.ConsumeVarint(rest)
		r.advance(L, size, "varint")
		return bits
	case protowire.Fixed32Type:
		bits, size := protowire.ConsumeFixed32(rest)
		r.advance(L, size, "fixed32")
		return uint64(bits)
	case protowire.Fixed64Type:
		bits, size := protowire.ConsumeFixed64(rest)
		r.advance(L, size, "fixed64")
		return bits
	}
	return uint64(vm.Raise(L, "unknown type group at offset %d: groups are not supported", r.at+1))
}

// delimited steps over a value that has a length, and returns a reader for it.
func (r *reader) delimited(L *lua.LState) reader {
	length, size := protowire.ConsumeVarint(r.data[r.at:])
	if size < 0 {
		vm.Raise(L, "invalid bytes length: 0 (at offset %d)", r.at+1)
	}
	start := r.at + size
	if length > uint64(len(r.data)-start) {
		vm.Raise(L, "unfinished bytes (len %d at offset %d)", length, start+1)
	}
	r.at = start + int(length)
	return reader{r.data[:r.at], start}
}

func (r *reader) scalar(L *lua.LState, kind protoreflect.Kind, mode integerMode) lua.LValue {
	if wire := wireType(kind); wire != protowire.BytesType {
		return mode.fromBits(kind, r.bits(L, wire))
	}
	text := r.delimited(L)
	return lua.LString(text.data[text.at:])
}
