package cjson

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

const (
	byteOrderMark = "\ufeff"
	// Objects with more keys are maps, whose key lists do not come again.
	maxShapedKeys = 64
	maxLayouts    = 256
)

type decoder struct {
	scanner
	depth int
	// keys and values hold the members of the objects and arrays that are still open.
	keys    []string
	values  []lua.LValue
	layouts map[layoutKey]*layout
	built   vm.Tally
}

// A layout lets the objects of a document that have the same keys share them.
type layout struct {
	keys  []string
	shape *vm.Shape // made when the keys come a second time
}

type layoutKey struct {
	first string
	count int
}

func (s *settings) decode(L *lua.LState) int {
	checkOneArgument(L)
	input := vm.CheckString(L, 1)
	if len(input) >= 2 && (input[0] == 0 || input[1] == 0 && !isDigit(input[0]) || input[:2] == "\xff\xfe" || input[:2] == "\xfe\xff") {
		vm.Raise(L, "JSON parser does not support UTF-16 or UTF-32")
	}
	d := decoder{scanner: scanner{settings: s, L: L, input: input}, keys: make([]string, 0, 12), values: make([]lua.LValue, 0, 16)}
	if strings.HasPrefix(input, byteOrderMark) {
		d.at = len(byteOrderMark)
	}
	value := d.value(d.next())
	d.expect(d.next(), tokenEnd, "the end")
	vm.Scanned(L, len(input))
	return vm.Return(L, value)
}

func (d *decoder) expect(found, wanted token, description string) {
	if found != wanted {
		d.unexpected(found, description)
	}
}

func (d *decoder) unexpected(found token, description string) {
	name := d.text
	if found != tokenError {
		name = tokenNames[found]
	}
	vm.Raise(d.L, "Expected %s but found %s at character %d", description, name, d.start+1)
}

func (d *decoder) value(first token) (value lua.LValue) {
	d.built.Values(d.L, 1)
	switch first {
	case tokenString:
		return d.built.Text(d.L, d.text)
	case tokenNumber, tokenInteger, tokenBoolean, tokenNull:
		return d.scalar
	case tokenObjectBegin, tokenArrayBegin:
		if d.depth++; d.depth > min(d.decodeDepth, depthCeiling) {
			vm.Raise(d.L, "Found too many nested data structures (%d) at character %d", d.depth, d.at)
		}
		if first == tokenObjectBegin {
			value = d.object()
		} else {
			value = d.array()
		}
		d.depth--
	default:
		d.unexpected(first, "value")
	}
	return value
}

func (d *decoder) array() *lua.LTable {
	first := len(d.values)
	for next := d.next(); next != tokenArrayEnd || len(d.values) > first; next = d.next() {
		item := d.value(next)
		d.values = append(d.values, item)
		if next = d.next(); next == tokenArrayEnd {
			break
		}
		d.expect(next, tokenComma, "comma or array end")
	}
	d.built.Table(d.L, 0)
	list := vm.NewList(slices.Clone(d.values[first:]))
	d.values = d.values[:first]
	if d.markArrays {
		vm.SetMetatable(d.L, list, d.arrayMetatable)
	}
	return list
}

func (d *decoder) object() *lua.LTable {
	firstKey, first := len(d.keys), len(d.values)
	for next := d.next(); next != tokenObjectEnd || len(d.values) > first; next = d.next() {
		d.expect(next, tokenString, "object key string")
		d.keys = append(d.keys, d.text)
		d.expect(d.next(), tokenColon, "colon")
		member := d.value(d.next())
		d.values = append(d.values, member)
		if next = d.next(); next == tokenObjectEnd {
			break
		}
		d.expect(next, tokenComma, "comma or object end")
	}
	d.built.Table(d.L, len(d.keys)-firstKey)
	t := d.record(d.keys[firstKey:], d.values[first:])
	d.keys, d.values = d.keys[:firstKey], d.values[:first]
	return t
}

func (d *decoder) record(keys []string, values []lua.LValue) *lua.LTable {
	if len(keys) == 0 {
		return vm.NewTable(0, 0)
	}
	id := layoutKey{keys[0], len(keys)}
	if known := d.layouts[id]; known != nil && slices.Equal(known.keys, keys) {
		if known.shape == nil {
			known.shape = new(vm.NewShape(known.keys...))
		}
		return known.shape.New(values...)
	}
	t := vm.NewTable(0, len(keys))
	for i := range keys {
		vm.Charge(d.L, len(keys[i]))
		keys[i] = strings.Clone(keys[i])
		vm.SetString(t, keys[i], values[i])
	}
	if distinct := len(vm.StorageOf(t).Named) == len(keys); distinct && d.depth > 1 && len(keys) <= maxShapedKeys && len(d.layouts) < maxLayouts {
		if d.layouts == nil {
			d.layouts = map[layoutKey]*layout{}
		}
		d.layouts[id] = &layout{keys: slices.Clone(keys)}
	}
	return t
}
