package compiler

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"hash/crc32"
	"math"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// A dump is Signature, dumpFormat, a checksum of the rest, and a dumpedChunk in gob encoding.
// Like Lua's, it is trusted code: the checksum finds damage, not forgery.
const (
	// Signature begins every precompiled chunk.
	Signature = "\x1bLua"
	// dumpFormat ends in a version, which must rise with any change to the instructions.
	dumpFormat   = "net\x04"
	checksumSize = 4
)

var (
	errForeignDump = errors.New("bad binary format (not dumped by this version of luanet; load the source instead of luac output)")
	errDamagedDump = errors.New("bad binary format (truncated or corrupted chunk)")
)

type dumpedChunk struct {
	Source string
	Main   dumpedFunction
}

type dumpedFunction struct {
	FirstLine, LastLine                     int
	Upvalues, Parameters, Vararg, Registers uint8
	Code                                    []dumpedInstruction
	Captures                                []vm.Capture
	Children                                []dumpedFunction

	// Stripping leaves these out.
	Lines        []int32
	Locals       []vm.LocalVar
	Operands     []vm.Operand
	UpvalueNames []string
}

type constantKind uint8

const (
	noConstant constantKind = iota
	nilConstant
	boolConstant
	floatConstant
	integerConstant
	stringConstant
	shapeConstant
)

type dumpedInstruction struct {
	Code    vm.Opcode
	A, B, C uint8
	N       int32
	K       dumpedConstant
}

type dumpedConstant struct {
	Kind  constantKind
	Bits  uint64
	Texts []string
}

// Dump returns a function as a string that Undump accepts. strip leaves out names and lines.
func Dump(p *vm.Proto, strip bool) string {
	chunk := dumpedChunk{Source: p.Source, Main: dumpFunction(p, strip)}
	if strip {
		chunk.Source = "=?"
	}
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(chunk); err != nil {
		panic(err) // the types are fixed, and a buffer takes every write
	}
	header := binary.BigEndian.AppendUint32([]byte(Signature+dumpFormat), crc32.ChecksumIEEE(body.Bytes()))
	return string(header) + body.String()
}

func dumpFunction(p *vm.Proto, strip bool) dumpedFunction {
	d := dumpedFunction{
		FirstLine: p.LineDefined, LastLine: p.LastLineDefined, Captures: p.Captures,
		Upvalues: p.NumUpvalues, Parameters: p.NumParameters, Vararg: p.IsVarArg, Registers: p.NumUsedRegisters,
	}
	if !strip {
		d.Lines, d.Locals, d.Operands, d.UpvalueNames = p.Lines, p.Locals, p.Operands, p.DbgUpvalues
	}
	for _, in := range p.Code {
		d.Code = append(d.Code, dumpedInstruction{in.Code, in.A, in.B, in.C, in.N, dumpConstant(in.K)})
	}
	for _, child := range p.Children {
		d.Children = append(d.Children, dumpFunction(child, strip))
	}
	return d
}

func dumpConstant(value lua.LValue) dumpedConstant {
	switch v := value.(type) {
	case lua.LBool:
		return dumpedConstant{Kind: boolConstant, Bits: uint64(bit(bool(v)))}
	case lua.LNumber:
		return dumpedConstant{Kind: floatConstant, Bits: math.Float64bits(float64(v))}
	case vm.Int:
		return dumpedConstant{Kind: integerConstant, Bits: uint64(v)}
	case lua.LString:
		return dumpedConstant{Kind: stringConstant, Texts: []string{string(v)}}
	case *lua.LNilType:
		return dumpedConstant{Kind: nilConstant}
	case *lua.LTable:
		shape := dumpedConstant{Kind: shapeConstant}
		for _, name := range vm.ShapeOf(v).Names() {
			shape.Texts = append(shape.Texts, name.String())
		}
		return shape
	}
	return dumpedConstant{}
}

// Undump returns the function that Dump wrote.
func Undump(data string) (*vm.Proto, error) {
	rest, ours := strings.CutPrefix(data, Signature+dumpFormat)
	if !ours && !strings.HasPrefix(Signature+dumpFormat, data) {
		return nil, errForeignDump
	}
	if !ours || len(rest) < checksumSize {
		return nil, errDamagedDump
	}
	body := []byte(rest[checksumSize:])
	var chunk dumpedChunk
	if binary.BigEndian.Uint32([]byte(rest[:checksumSize])) != crc32.ChecksumIEEE(body) ||
		gob.NewDecoder(bytes.NewReader(body)).Decode(&chunk) != nil {
		return nil, errDamagedDump
	}
	return chunk.Main.restore(chunk.Source), nil
}

func (d *dumpedFunction) restore(source string) *vm.Proto {
	p := &vm.Proto{Captures: d.Captures, Lines: d.Lines, Source: source, Locals: d.Locals, Operands: d.Operands, FunctionProto: lua.FunctionProto{
		SourceName: vm.ShortSource(source), LineDefined: d.FirstLine, LastLineDefined: d.LastLine,
		NumUpvalues: d.Upvalues, NumParameters: d.Parameters, IsVarArg: d.Vararg, NumUsedRegisters: d.Registers,
		DbgUpvalues: d.UpvalueNames,
	}}
	if d.Lines == nil {
		p.Lines = slices.Repeat([]int32{-1}, len(d.Code))
		p.DbgUpvalues = slices.Repeat([]string{"(no name)"}, int(d.Upvalues))
	}
	for _, in := range d.Code {
		p.Code = append(p.Code, vm.Instruction{Code: in.Code, A: in.A, B: in.B, C: in.C, N: in.N, K: in.K.restore()})
	}
	for _, child := range d.Children {
		p.Children = append(p.Children, child.restore(source))
	}
	return p
}

func (c dumpedConstant) restore() lua.LValue {
	switch c.Kind {
	case boolConstant:
		return lua.LBool(c.Bits != 0)
	case floatConstant:
		return lua.LNumber(math.Float64frombits(c.Bits))
	case integerConstant:
		return vm.Int(c.Bits)
	case stringConstant:
		return vm.Intern(c.Texts[0])
	case nilConstant:
		return lua.LNil
	case shapeConstant:
		return vm.NewShape(c.Texts...).Constant()
	}
	return nil
}
