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
	// dumpFormat ends in a version, which must rise with any change to operators or to their arguments.
	dumpFormat   = "net\x02"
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
	Code                                    []uint32
	Constants                               []dumpedConstant
	Children                                []dumpedFunction

	// Stripping leaves these out.
	Lines        []int
	Locals       []vm.LocalVar
	Operands     []vm.Operand
	UpvalueNames []string
}

type constantKind uint8

const (
	nilConstant constantKind = iota
	boolConstant
	numberConstant
	wideConstant
	stringConstant
	operatorConstant
	shapeConstant
)

type dumpedConstant struct {
	Kind  constantKind
	Bits  uint64
	Texts []string
}

// operators lists the functions that compiled code may hold, by their number in a dump.
func operators() []lua.LValue {
	return []lua.LValue{vm.OpConcat, vm.OpForStart, vm.OpMarkClose, vm.OpClose, vm.OpConstant, vm.OpRecord, vm.OpProbe}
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
		FirstLine: p.LineDefined, LastLine: p.LastLineDefined, Code: p.Code,
		Upvalues: p.NumUpvalues, Parameters: p.NumParameters, Vararg: p.IsVarArg, Registers: p.NumUsedRegisters,
	}
	if !strip {
		d.Lines, d.Locals, d.Operands, d.UpvalueNames = p.DbgSourcePositions, p.Locals, p.Operands, p.DbgUpvalues
	}
	for _, value := range p.Constants {
		d.Constants = append(d.Constants, dumpConstant(value))
	}
	for _, child := range p.FunctionPrototypes {
		d.Children = append(d.Children, dumpFunction(vm.ProtoOf(child), strip))
	}
	return d
}

func dumpConstant(value lua.LValue) dumpedConstant {
	switch v := value.(type) {
	case lua.LBool:
		return dumpedConstant{Kind: boolConstant, Bits: uint64(bit(bool(v)))}
	case lua.LNumber:
		return dumpedConstant{Kind: numberConstant, Bits: math.Float64bits(float64(v))}
	case vm.Int:
		return dumpedConstant{Kind: wideConstant, Bits: uint64(v)}
	case lua.LString:
		return dumpedConstant{Kind: stringConstant, Texts: []string{string(v)}}
	case *lua.LFunction:
		return dumpedConstant{Kind: operatorConstant, Bits: uint64(slices.Index(operators(), value))}
	case *vm.Light:
		shape := dumpedConstant{Kind: shapeConstant}
		for _, name := range v.Value.(vm.Shape).Names() {
			shape.Texts = append(shape.Texts, name.String())
		}
		return shape
	}
	return dumpedConstant{Kind: nilConstant}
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
	p := &vm.Proto{Source: source, Locals: d.Locals, Operands: d.Operands, FunctionProto: lua.FunctionProto{
		SourceName: vm.ShortSource(source), LineDefined: d.FirstLine, LastLineDefined: d.LastLine, Code: d.Code,
		NumUpvalues: d.Upvalues, NumParameters: d.Parameters, IsVarArg: d.Vararg, NumUsedRegisters: d.Registers,
		DbgSourcePositions: d.Lines, DbgUpvalues: d.UpvalueNames,
	}}
	if d.Lines == nil {
		p.DbgSourcePositions = slices.Repeat([]int{-1}, len(d.Code))
		p.DbgUpvalues = slices.Repeat([]string{"(no name)"}, int(d.Upvalues))
	}
	for _, constant := range d.Constants {
		p.Constants = append(p.Constants, constant.restore())
	}
	for _, child := range d.Children {
		p.FunctionPrototypes = append(p.FunctionPrototypes, &child.restore(source).FunctionProto)
	}
	p.Seal()
	return p
}

func (c dumpedConstant) restore() lua.LValue {
	switch c.Kind {
	case boolConstant:
		return lua.LBool(c.Bits != 0)
	case numberConstant:
		return lua.LNumber(math.Float64frombits(c.Bits))
	case wideConstant:
		return vm.Int(c.Bits)
	case stringConstant:
		return lua.LString(c.Texts[0])
	case operatorConstant:
		return operators()[c.Bits]
	case shapeConstant:
		return &vm.Light{Value: vm.NewShape(c.Texts...)}
	}
	return lua.LNil
}
