package datasheet

import (
	"encoding/binary"
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
	"luanet/luabind/internal/module/internal/edition"
	"luanet/luabind/internal/module/sharedata"
)

// A compiled datasheet, in little-endian words of 4 bytes:
//
//	file:  offset of the strings, number of tables, offset of each table, the tables, the strings
//	table: items, fields, a type byte for each (padded to a word), the items, name and value of each field
//
// Table offsets count from the first table. Strings end in a zero byte.
const (
	sheetNil = iota
	sheetInteger
	sheetFloat
	sheetBoolean
	sheetTable
	sheetString

	word      = 4
	sheetTrue = 1 << 24
)

var le = binary.LittleEndian

func padded(size int) int { return (size + word - 1) &^ (word - 1) }

type sheetWriter struct {
	L       *lua.LState
	pacer   vm.Pacer
	tables  [][]byte
	text    []byte
	offsets map[lua.LString]uint32
	size    int
}

func dumpSheet(L *lua.LState) int {
	w := sheetWriter{L: L, offsets: map[lua.LString]uint32{}}
	w.table(vm.CheckTable(L, 1), &edition.Place{Key: lua.LString("datasheet")}, 1)
	out := le.AppendUint32(make([]byte, word), uint32(len(w.tables)))
	offset := 0
	for _, t := range w.tables {
		out = le.AppendUint32(out, uint32(offset))
		offset += len(t)
	}
	for _, t := range w.tables {
		out = append(out, t...)
	}
	le.PutUint32(out, uint32(len(out)))
	if len(w.text) == 0 {
		w.text = []byte{0}
	}
	return codec.PushBytes(L, append(out, w.text...))
}

func (w *sheetWriter) table(t *lua.LTable, at *edition.Place, depth int) uint32 {
	if depth > sharedata.MaxDepth {
		vm.Raise(w.L, "%s is inside more than %d tables, or inside itself", at.String(), sharedata.MaxDepth)
	}
	index := len(w.tables)
	w.tables = append(w.tables, nil)
	var types, words []byte
	add := func(v lua.LValue, key lua.LValue) {
		kind, bits := w.value(v, &edition.Place{Parent: at, Key: key}, depth)
		types, words = append(types, kind), le.AppendUint32(words, bits)
	}
	for item := codec.Item(w.L, t, 1); item != lua.LNil; item = codec.Item(w.L, t, len(types)+1) {
		add(item, vm.Integer(int64(len(types)+1)))
	}
	items := len(types)
	codec.Pairs(w.L, t, func(key, value lua.LValue) {
		checkSheetKey(w.L, t, key, at)
		if name, ok := key.(lua.LString); ok {
			words = le.AppendUint32(words, w.string(name, at))
			add(value, key)
		}
	})
	out := le.AppendUint32(le.AppendUint32(nil, uint32(items)), uint32(len(types)-items))
	out = append(append(out, types...), make([]byte, padded(len(types))-len(types))...)
	w.tables[index] = append(out, words...)
	return uint32(index)
}

func (w *sheetWriter) value(v lua.LValue, at *edition.Place, depth int) (kind byte, bits uint32) {
	const mostBytes = 7 * word // for a field that is an empty table
	w.pacer.Step(w.L)
	w.size += mostBytes
	vm.CheckSize(w.L, w.size+len(w.text))
	switch v := v.(type) {
	case *lua.LTable:
		return sheetTable, w.table(v, at, depth+1)
	case lua.LString:
		return sheetString, w.string(v, at)
	case lua.LBool:
		if v {
			bits = sheetTrue
		}
		return sheetBoolean, bits
	}
	if i, ok := vm.AsInteger(v); ok && i == int64(int32(i)) {
		return sheetInteger, uint32(i)
	}
	number, ok := vm.ToFloat(v)
	if !ok {
		vm.Raise(w.L, "Unsupport value type %s at %s", vm.TypeName(v), at.String())
	}
	return sheetFloat, math.Float32bits(float32(number))
}

func (w *sheetWriter) string(text lua.LString, at *edition.Place) uint32 {
	offset, known := w.offsets[text]
	if !known {
		if strings.Contains(string(text), "\x00") {
			vm.Raise(w.L, "a compiled datasheet cannot hold the zero byte in the string at %s", at.String())
		}
		offset = uint32(len(w.text))
		w.offsets[text], w.text = offset, append(append(w.text, text...), 0)
	}
	return offset
}

type sheetReader struct {
	L                   *lua.LState
	built               vm.Tally
	data                string
	tableCount, textsAt int
	texts               map[int]lua.LValue
	// wordsLeft keeps tables that overlap or repeat from growing beyond the data's size.
	wordsLeft int
}

func undumpSheet(L *lua.LState) int {
	r := sheetReader{L: L, data: vm.CheckString(L, 1), texts: map[int]lua.LValue{}}
	r.textsAt, r.tableCount, r.wordsLeft = int(r.word(0)), int(r.word(word)), len(r.data)/word
	return vm.Return(L, r.table(0, word, 1))
}

func (r *sheetReader) fail(at int, problem string) {
	vm.Raise(r.L, "invalid datasheet at byte %d: %s", at+1, problem)
}

func (r *sheetReader) word(at int) uint32 {
	if at < 0 || at > len(r.data)-word {
		r.fail(at, "the data ends early")
	}
	return le.Uint32([]byte(r.data[at : at+word]))
}

// table reads the table whose index stands at from.
func (r *sheetReader) table(index, from, depth int) *lua.LTable {
	if index >= r.tableCount {
		r.fail(from, "there is no such table")
	}
	if depth > sharedata.MaxDepth {
		r.fail(from, "tables nest too deep")
	}
	start := (2+r.tableCount)*word + int(r.word((2+index)*word))
	items, fields := int(r.word(start)), int(r.word(start+word))
	typesAt := start + 2*word
	at := typesAt + padded(items+fields)
	r.word(at + (items+2*fields-1)*word)
	if r.wordsLeft -= 2 + items + 2*fields; r.wordsLeft < 0 {
		r.fail(start, "tables overlap")
	}
	r.built.Table(r.L, fields)
	r.built.Values(r.L, items+fields)
	t := vm.NewTable(items, fields)
	for i := range items + fields {
		key := vm.Integer(int64(i + 1))
		if i >= items {
			key, at = r.string(at), at+word
		}
		vm.Set(t, key, r.value(typesAt+i, at, depth))
		at += word
	}
	return t
}

func (r *sheetReader) value(typeAt, at, depth int) lua.LValue {
	vm.PollAt(r.L, typeAt)
	switch bits := r.word(at); r.data[typeAt] {
	case sheetNil:
	case sheetInteger:
		return vm.Integer(int64(int32(bits)))
	case sheetFloat:
		return lua.LNumber(math.Float32frombits(bits))
	case sheetBoolean:
		return lua.LBool(bits != 0)
	case sheetTable:
		return r.table(int(bits), at, depth+1)
	case sheetString:
		return r.string(at)
	default:
		r.fail(typeAt, "unknown type")
	}
	return lua.LNil
}

func (r *sheetReader) string(at int) lua.LValue {
	start := r.textsAt + int(r.word(at))
	if r.texts[start] == nil {
		if start >= len(r.data) || start > r.textsAt && r.data[start-1] != 0 {
			r.fail(at, "there is no such string")
		}
		text, _, ended := strings.Cut(r.data[start:], "\x00")
		if !ended {
			r.fail(start, "the data ends inside a string")
		}
		r.texts[start] = r.built.Text(r.L, text)
	}
	return r.texts[start]
}
