package bson

import (
	"bytes"
	"fmt"
	"math"
	"strconv"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// maxDecodeDepth is above the 200 levels that a MongoDB server allows.
const maxDecodeDepth = 256

// A reader walks data[at:end], where end is that of the innermost document's elements.
type reader struct {
	L       *lua.LState
	data    []byte
	at, end int
}

func (r *reader) fail(format string, args ...any) {
	vm.Raise(r.L, "%s at byte %d", fmt.Sprintf(format, args...), r.at+1)
}

func (r *reader) take(size int) []byte {
	if size < 0 || size > r.end-r.at {
		r.fail("Invalid bson block (%d:%d)", r.end-r.at, size)
	}
	r.at += size
	return r.data[r.at-size : r.at]
}

// length returns the length that comes next, without moving past it.
func (r *reader) length(least int) int {
	length := int(int32(littleEndian.Uint32(r.take(4))))
	if r.at -= 4; length < least {
		r.fail("Invalid bson block : length %d", length)
	}
	return length
}

func (r *reader) cstring() []byte {
	size := bytes.IndexByte(r.data[r.at:r.end], 0)
	if size < 0 {
		r.fail("Invalid bson block : cstring")
	}
	return r.take(size + 1)[:size]
}

// payload moves past a value of that type, and returns all of its bytes.
func (r *reader) payload(kind byte) []byte {
	switch kind {
	case typeNull, typeUndefined, typeMinKey, typeMaxKey:
		return nil
	case typeBoolean:
		return r.take(1)
	case typeInt32:
		return r.take(4)
	case typeDouble, typeInt64, typeDate, typeTimestamp:
		return r.take(8)
	case typeObjectID:
		return r.take(12)
	case typeDecimal:
		return r.take(16)
	case typeString, typeCode, typeSymbol:
		return r.take(4 + r.length(1))
	case typeBinary:
		return r.take(5 + r.length(0))
	case typePointer:
		return r.take(16 + r.length(1))
	case typeDocument, typeArray, typeClosure:
		return r.take(r.length(5))
	case typeRegex:
		start := r.at
		r.cstring()
		r.cstring()
		return r.data[start:r.at]
	}
	r.fail("Invalid bson type : %d", kind)
	return nil
}

// elements moves past a document. Visit must move past each value.
func (r *reader) elements(visit func(kind byte, key []byte)) {
	start, outerEnd := r.at, r.end
	r.payload(typeDocument)
	if r.at--; r.data[r.at] != 0 {
		r.fail("Invalid document end")
	}
	for r.at, r.end = start+4, r.at; r.at < r.end; {
		kind := r.take(1)[0]
		visit(kind, r.cstring())
	}
	r.at, r.end = r.at+1, outerEnd
}

type decoder struct {
	reader
	depth int
	// keys lets the documents of a long list share their field names.
	keys  map[string]lua.LValue
	built vm.Tally
}

// Decode returns the document at the start of data, and raises if it is malformed.
func Decode(L *lua.LState, data []byte) *lua.LTable {
	const worthSharingKeys = 1024
	d := decoder{reader: reader{L: L, data: data, end: len(data)}}
	if len(data) >= worthSharingKeys {
		d.keys = map[string]lua.LValue{}
	}
	return d.table(typeDocument)
}

func (d *decoder) table(container byte) *lua.LTable {
	if d.depth++; d.depth > maxDecodeDepth {
		d.fail("Too depth while decoding bson (over %d levels)", maxDecodeDepth)
	}
	t, fields := vm.NewTable(0, 0), 0
	d.elements(func(kind byte, key []byte) {
		d.built.Values(d.L, 1)
		if container == typeDocument {
			fields++
			vm.Set(t, d.key(key), d.value(kind))
		} else if index, err := strconv.ParseUint(string(key), 10, 31); err == nil {
			vm.SetInt(t, int64(index)+1, d.value(kind))
		} else {
			d.fail("Invalid bson array index %.20q", key)
		}
	})
	d.built.Table(d.L, fields)
	d.depth--
	return t
}

func (d *decoder) key(name []byte) lua.LValue {
	const mostKeysShared = 256
	key, known := d.keys[string(name)]
	if !known {
		text := string(name)
		vm.Charge(d.L, len(text))
		if key = lua.LString(text); d.keys != nil && len(d.keys) < mostKeysShared {
			d.keys[text] = key
		}
	}
	return key
}

func (d *decoder) value(kind byte) lua.LValue {
	if kind == typeDocument || kind == typeArray {
		return d.table(kind)
	}
	switch payload := d.payload(kind); kind {
	case typeDouble:
		return vm.Float(d.L, math.Float64frombits(littleEndian.Uint64(payload)))
	case typeInt32:
		return vm.BoxInteger(d.L, int64(int32(littleEndian.Uint32(payload))))
	case typeInt64:
		return vm.Integer(int64(littleEndian.Uint64(payload)))
	case typeBoolean:
		return lua.LBool(payload[0] != 0)
	case typeString:
		return d.built.Text(d.L, vm.Bytes(payload[4:len(payload)-1]))
	case typeBinary:
		d.built.Add(d.L, len(payload))
		return tagged(kind, payload[4:])
	case typeDate:
		return tagged(kind, littleEndian.AppendUint32(nil, uint32(int64(littleEndian.Uint64(payload))/1000)))
	default:
		d.built.Add(d.L, len(payload))
		return tagged(kind, payload)
	}
}
