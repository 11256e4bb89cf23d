// Package sproto is the module sproto.core: skynet's schema language and wire format.
// The modules sproto, sprotoparser and sprotoloader are thin Lua layers over it.
package sproto

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host/pack"
	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
)

// These limits are skynet's.
const (
	maxMessage = 16 << 20
	maxDepth   = 64
)

var errTooLarge = fmt.Errorf("object is too large (>%d)", maxMessage)

var library = vm.Library{Name: "sproto.core", Functions: vm.Functions{
	"newproto": newSchema, "deleteproto": deleteSchema, "dumpproto": dumpSchema, "saveproto": saveSchema, "loadproto": loadSaved,
	"querytype": queryType, "protocol": queryProtocol, "default": defaults,
	"encode": encode, "decode": decode, "pack": packZeros, "unpack": unpackZeros,
	// Skynet does these in Lua.
	"compile": compile, "writepacket": writePacket, "readpacket": readPacket,
}}

// noMessage is the type of "response nil": present, but with no bytes.
var noMessage = pack.Null

func checkSchema(L *lua.LState, n int) *schema { return vm.CheckObject[*schema](L, n, "sproto object") }

// optType returns nil for a protocol's missing message.
func optType(L *lua.LState, n int) *structType {
	if value := vm.Arg(L, n); value == lua.LNil || value == noMessage {
		return nil
	}
	return checkType(L, n)
}

func checkType(L *lua.LState, n int) *structType {
	return vm.CheckObject[*structType](L, n, "sproto type")
}

func (t *structType) lua() lua.LValue {
	if t == nil {
		return lua.LNil
	}
	return &t.handle
}

func compile(L *lua.LState) int {
	compiled, err := compileSchema(vm.CheckString(L, 1), vm.Opt(L, 2, vm.CheckString, "=text"))
	if err != nil {
		vm.Raise(L, "%v", err)
	}
	return codec.PushBytes(L, compiled)
}

func newSchema(L *lua.LState) int {
	s, err := loadSchema(vm.CheckString(L, 1))
	if err != nil {
		return vm.Return(L, lua.LNil, lua.LString(err.Error()))
	}
	vm.Charge(L, s.bytes)
	return vm.Return(L, &vm.Light{Value: s})
}

// deleteSchema leaves the freeing to the collector.
func deleteSchema(L *lua.LState) int {
	checkSchema(L, 1)
	return 0
}

// dumpSchema prints through Lua's print, to keep its place among the service's other output.
func dumpSchema(L *lua.LState) int {
	s := checkSchema(L, 1)
	lines := []string{fmt.Sprintf("=== %d types ===", len(s.types))}
	for _, name := range slices.Sorted(maps.Keys(s.types)) {
		lines = append(lines, name)
		for _, f := range s.types[name].fields {
			lines = append(lines, "\t"+f.String())
		}
	}
	lines = append(lines, fmt.Sprintf("=== %d protocol ===", len(s.protocols)))
	for _, p := range s.protocols {
		lines = append(lines, "\t"+p.String())
	}
	vm.Apply(L, vm.GetString(vm.RuntimeOf(L).Globals, "print"), lua.LString(strings.Join(lines, "\n")))
	return 0
}

func (f field) String() string {
	text := f.typeName()
	if f.array {
		text = "*" + text
	}
	if f.key != noKey {
		text += fmt.Sprintf(" key[%d]", f.of.fields[f.key].tag)
	}
	if f.isMap {
		text += fmt.Sprintf(" value[%d]", f.of.fields[1].tag)
	}
	return fmt.Sprintf("%s (%d) %s", f.name.String(), f.tag, text)
}

func (p *protocol) String() string {
	request, response := "(null)", ""
	if p.request != nil {
		request = p.request.name
	}
	if p.response != nil {
		response = " response:" + p.response.name
	} else if p.confirm {
		response = " response nil"
	}
	return fmt.Sprintf("%s (%d) request:%s%s", p.name, p.tag, request, response)
}

func queryType(L *lua.LState) int {
	return vm.Return(L, checkSchema(L, 1).types[vm.CheckString(L, 2)].lua())
}

// queryProtocol returns the tag for a name or the name for a tag, then the request and response types.
func queryProtocol(L *lua.LState) int {
	s, byTag := checkSchema(L, 1), vm.IsNumber(vm.Arg(L, 2))
	p := s.byName[vm.CheckString(L, 2)]
	if byTag {
		p = s.byTag[vm.CheckInteger(L, 2)]
	}
	if p == nil {
		return 0
	}
	other, response := vm.Integer(int64(p.tag)), p.response.lua()
	if byTag {
		other = lua.LString(p.name)
	}
	if p.response == nil && p.confirm {
		response = noMessage
	}
	return vm.Return(L, other, p.request.lua(), response)
}

func defaults(L *lua.LState) int { return vm.Return(L, checkType(L, 1).defaults()) }

// body appends the message whose type and value are arguments n and n+1.
func (e *encoder) body(n int) {
	if t := optType(e.L, n); t != nil {
		e.message(t, vm.Arg(e.L, n+1))
	} else if vm.Arg(e.L, n) == noMessage && vm.Arg(e.L, n+1) != lua.LNil {
		vm.Raise(e.L, "the protocol says 'response nil', but the response is a %s", vm.TypeName(vm.Arg(e.L, n+1)))
	}
}

func encode(L *lua.LState) int {
	e := newEncoder(L)
	e.body(1)
	return codec.PushBytes(L, e.out)
}

// decode fills its last argument if that is a table, and also returns how many bytes it read.
func decode(L *lua.LState) int {
	t := optType(L, 1)
	if t == nil {
		return 0
	}
	d, data := decoder{L: L}, pack.CheckBytes(L, 2)
	var room [16]lua.LValue
	values, rest := d.record(room[:0], t, span{data: data})
	result, given := L.Get(-1).(*lua.LTable)
	if !given {
		return vm.Return(L, d.table(t, values), vm.Integer(int64(rest.offset)))
	}
	for i, value := range values {
		if value != lua.LNil {
			vm.SetIndex(L, result, t.fields[i].name, value)
		}
	}
	return vm.Return(L, result, vm.Integer(int64(rest.offset)))
}

func packZeros(L *lua.LState) int {
	data := pack.CheckBytes(L, 1)
	if len(data) > maxMessage {
		vm.Raise(L, "%v", errTooLarge)
	}
	return codec.PushBytes(L, zeroPack(data))
}

func checkPacked(L *lua.LState, n int) []byte {
	data, err := zeroUnpack(pack.CheckBytes(L, n))
	if err != nil {
		vm.Raise(L, "Invalid unpack stream: %v", err)
	}
	return data
}

func unpackZeros(L *lua.LState) int { return codec.PushBytes(L, checkPacked(L, 1)) }
