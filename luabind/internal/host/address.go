package host

import (
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/lua/vm"
)

// An address is a handle or a global name. The zero address is no service.
type address struct {
	handle core.Handle
	global string
}

func (n *Node) parseAddress(text string) address {
	if strings.HasPrefix(text, ".") {
		return address{handle: n.Core.Resolve(text)}
	}
	if digits, isHex := strings.CutPrefix(text, ":"); isHex {
		handle, _ := strconv.ParseUint(digits, 16, 32)
		return address{handle: core.Handle(handle)}
	}
	if handle, isNumber := vm.ToInteger(lua.LString(text)); isNumber {
		return address{handle: core.Handle(handle)}
	}
	return address{global: text}
}

// Resolve returns the handle that a name or an address in text stands for, or zero.
func (n *Node) Resolve(text string) core.Handle { return n.handleOf(n.parseAddress(text)) }

func (n *Node) handleOf(to address) core.Handle {
	if to.global != "" {
		return n.Core.ResolveGlobal(to.global)
	}
	return to.handle
}

func (s *Service) checkAddress(L *lua.LState, n int) address {
	switch value := vm.Arg(L, n).(type) {
	case vm.Int, lua.LNumber:
		number, whole := vm.ToInteger(value)
		if !whole || number <= 0 || number > math.MaxUint32 {
			vm.Raise(L, "Invalid service address %s", vm.Display(L, value))
		}
		return address{handle: core.Handle(number)}
	case lua.LString:
		return s.node.parseAddress(string(value))
	}
	vm.Raise(L, "dest address type (%s) must be a string or number.", vm.TypeName(vm.Arg(L, n)))
	return address{}
}

// CheckHandle reads argument n as an address or a name. It returns zero for a name that is not bound.
func CheckHandle(L *lua.LState, n int) core.Handle {
	s := Of(L)
	return s.node.handleOf(s.checkAddress(L, n))
}

func describeAddress(L *lua.LState, value lua.LValue) string {
	if handle, ok := vm.ToInteger(value); ok && vm.IsNumber(value) {
		return core.Handle(handle).String()
	}
	return vm.Display(L, value)
}

func returnHandle(L *lua.LState, h core.Handle) int {
	if h == 0 {
		return vm.Return(L, lua.LNil)
	}
	return vm.Return(L, vm.BoxInteger(L, int64(h)))
}

func skynetSelf(L *lua.LState) int { return returnHandle(L, Of(L).handle) }

func skynetAddress(L *lua.LState) int {
	return vm.Return(L, lua.LString(describeAddress(L, vm.Arg(L, 1))))
}

func skynetLocalName(L *lua.LState) int {
	return returnHandle(L, Of(L).node.Core.Resolve(vm.CheckString(L, 1)))
}

func skynetHarbor(L *lua.LState) int {
	h := core.Handle(vm.CheckInteger(L, 1))
	return vm.Return(L, vm.Integer(int64(h.Harbor())), lua.LBool(Of(L).node.Core.IsRemote(h)))
}

func coreResolve(L *lua.LState) int { return returnHandle(L, CheckHandle(L, 1)) }

func coreBind(L *lua.LState) int {
	return vm.Return(L, lua.LBool(Of(L).node.Core.Bind(vm.CheckString(L, 1), CheckHandle(L, 2))))
}

// coreBindGlobal returns false if a living service has the name.
func coreBindGlobal(L *lua.LState) int {
	node, name := Of(L).node.Core, vm.CheckString(L, 1)
	free := node.Lookup(node.ResolveGlobal(name)) == nil
	if free {
		node.BindGlobal(name, CheckHandle(L, 2))
	}
	return vm.Return(L, lua.LBool(free))
}

func coreAwaitGlobal(L *lua.LState) int {
	s, name := Of(L), vm.CheckString(L, 1)
	reply := s.Request(L, func(session int32) {
		s.node.Core.AwaitGlobal(name, func(h core.Handle) {
			m := core.NewMessage(0, core.TypeResponse, session, h, 0)
			_ = s.node.Core.Send(s.handle, &m) // the service may be gone
		})
	})
	handle, _ := reply.Payload.(core.Handle)
	return returnHandle(L, handle)
}
