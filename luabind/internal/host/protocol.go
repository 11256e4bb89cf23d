package host

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/host/pack"
	"luanet/luabind/internal/lua/vm"
)

// A protocol is a message type that a service has registered. Its functions stay in
// the class table, where programs and a reload may replace them.
type protocol struct {
	id    core.Type
	name  string
	class *lua.LTable
	// intercept, unless nil, sees each message first, and returns true if that settles it.
	intercept func(m *core.Message) bool
}

func (p *protocol) field(name string) lua.LValue { return vm.GetString(p.class, name) }

func (s *Service) protocolOf(id core.Type) *protocol {
	for _, p := range s.protocols {
		if p.id == id {
			return p
		}
	}
	return nil
}

func (s *Service) checkProtocol(L *lua.LState, n int) *protocol {
	key := vm.Arg(L, n)
	name, named := key.(lua.LString)
	for _, p := range s.protocols {
		if named && p.name == string(name) || !named && vm.RawEqual(key, vm.Integer(int64(p.id))) {
			return p
		}
	}
	vm.ArgError(L, n, "protocol '%s' is not registered", vm.Display(L, key))
	return nil
}

func checkType(L *lua.LState, n int) core.Type {
	id := vm.CheckInteger(L, n)
	if id < 0 || id > 255 {
		vm.ArgError(L, n, "protocol id %d is outside 0 to 255", id)
	}
	return core.Type(id)
}

// coreAddProtocol(class, name, id) leaves the checks to skynet.register_protocol.
func coreAddProtocol(L *lua.LState) int {
	s := Of(L)
	s.protocols = append(s.protocols, &protocol{class: vm.CheckTable(L, 1), name: vm.CheckString(L, 2), id: checkType(L, 3)})
	return 0
}

// Intercept lets Go code handle a registered protocol's messages without a task.
// handle runs outside any Lua thread, and returns false to leave a message to Lua.
func (s *Service) Intercept(id core.Type, handle func(m *core.Message) bool) (registered bool) {
	p := s.protocolOf(id)
	if p != nil {
		p.intercept = handle
	}
	return p != nil
}

// PackArgs is skynet.pack of the arguments from the nth on, for a payload that is sent at once.
func (s *Service) PackArgs(L *lua.LState, n int) (payload any, size int) {
	args := vm.Args(L)
	if args = args[min(n-1, len(args)):]; len(args) == 0 {
		return "", 0
	}
	values := s.spares.values.take()
	if size, ok := values.Snapshot(args); ok {
		return values, size
	}
	data := pack.Encode(L, args)
	return data, len(data)
}

// packWith calls packer on the arguments from the nth on.
func (s *Service) packWith(L *lua.LState, packer lua.LValue, n int) (payload any, size int) {
	if fn, _ := packer.(*lua.LFunction); fn == pack.Pack {
		return s.PackArgs(L, n)
	}
	vm.NeedCarrier(L)
	top := L.GetTop()
	L.Push(packer)
	for i := n; i <= top; i++ {
		L.Push(vm.Arg(L, i))
	}
	vm.Call(L, L.GetTop()-top-1, 2)
	payload, size = checkPayload(L, top+1)
	L.SetTop(top)
	return payload, size
}

func (s *Service) packFor(L *lua.LState, p *protocol, n int) (payload any, size int) {
	packer := p.field("pack")
	if packer == lua.LNil {
		vm.Raise(L, "protocol '%s' has no pack function", p.name)
	}
	return s.packWith(L, packer, n)
}

func checkPayload(L *lua.LState, n int) (payload any, size int) {
	payload, size = pack.CheckPayload(L, n)
	if size > pack.MaxSize {
		vm.Raise(L, "the message has %d bytes, and the limit is %d MiB", size, pack.MaxSize>>20)
	}
	return payload, size
}

// PushValues is skynet.unpack of a payload that was received.
func (s *Service) PushValues(L *lua.LState, payload any) int {
	switch payload := payload.(type) {
	case *pack.Values:
		count := payload.Push(L)
		s.spares.values.put(payload)
		return count
	case string:
		return pack.Decode(L, payload)
	}
	return 0
}

func (p *protocol) unpacksValues() bool {
	fn, _ := p.field("unpack").(*lua.LFunction)
	return fn == pack.Unpack
}

func (s *Service) unpackFor(L *lua.LState, p *protocol, input Reply) int {
	if p.unpacksValues() {
		return s.PushValues(L, input.Payload)
	}
	unpacker := p.field("unpack")
	if unpacker == lua.LNil {
		vm.Raise(L, "protocol '%s' has no unpack function", p.name)
	}
	top := L.GetTop()
	L.Push(unpacker)
	vm.Call(L, pack.PushPair(L, input.Payload, input.Size), lua.MultRet)
	return L.GetTop() - top
}
