package host

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// A reporter is a Warden that tells a Lua function of another service.
type reporter struct {
	to     *Service
	report lua.LValue
}

func (r reporter) tell(event string, detail lua.LValue) {
	r.to.Post(func(s *Service) { s.Fork(r.report, lua.LString(event), detail) })
}

func (r reporter) Started(s *Service) {
	// Bound here, so that the name is good before anyone hears of the start.
	s.node.Core.Bind("."+s.Name(), s.handle)
	r.tell("started", vm.Integer(int64(s.handle)))
}

func (r reporter) Ended(_ *Service, end Ending) {
	switch {
	case end.Exited:
		r.tell("exited", lua.LNil)
	case end.Cause != "":
		r.tell("failed", lua.LString(end.Cause))
	default:
		r.tell("failed", lua.LString("it was killed"))
	}
}

// coreLaunchWard(report, name, args...) launches a service that gets the name "." .. name once it has started.
// The caller keeps report from the sweep.
func coreLaunchWard(L *lua.LState) int {
	s, args := Of(L), make([]string, max(L.GetTop()-2, 0))
	for i := range args {
		args[i] = vm.CheckString(L, i+3)
	}
	r := reporter{s, vm.CheckFunction(L, 1)}
	if _, err := s.node.LaunchWard(vm.CheckString(L, 2), args, s.handle, r); err != nil {
		r.tell("failed", lua.LString(err.Error()))
	}
	return 0
}

func coreHasService(L *lua.LState) int {
	return vm.Return(L, lua.LBool(Of(L).node.HasService(vm.CheckString(L, 1))))
}
