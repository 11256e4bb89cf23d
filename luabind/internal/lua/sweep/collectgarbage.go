package sweep

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

const (
	defaultPause, defaultStepMultiplier = 200, 100
	// leastStep is the kilobytes that collectgarbage("step") counts for, as in Lua.
	leastStep = 8
	// Counts may run this far ahead of the work that pays for them: about 100 walks of a small service, or 3 of any.
	countAdvance, countAdvanceWalks = 4_000_000, 3
)

// options is what collectgarbage remembers. The mode and its parameters are only reported back.
type options struct {
	stepped               int64 // kilobytes of steps since the last whole cycle
	countsPaidAt          int64 // the work by which the walks for "count" are paid for
	pause, stepMultiplier int32 // less their defaults
	stopped, incremental  bool
}

// CollectGarbage is Lua's collectgarbage.
func CollectGarbage(L *lua.LState) int {
	m := Of(vm.RuntimeOf(L))
	option := vm.Opt(L, 1, vm.CheckString, "collect")
	number := func(n int) int64 { return vm.Opt(L, n, vm.CheckInteger, 0) }
	result := vm.Integer(0)
	switch option {
	case "collect":
		result = m.cycle(L, result)
	case "step":
		result = m.step(L, number(2))
	case "count":
		result = lua.LNumber(float64(m.count()) / 1024)
	case "stop":
		m.options.stopped = true
	case "restart":
		m.options.stopped = false
	case "isrunning":
		result = lua.LBool(!m.options.stopped)
	case "setpause":
		result = exchange(&m.options.pause, defaultPause, number(2))
	case "setstepmul":
		result = exchange(&m.options.stepMultiplier, defaultStepMultiplier, number(2))
	case "generational":
		result = m.options.setMode(false)
	case "incremental":
		if pause := number(2); pause != 0 {
			exchange(&m.options.pause, defaultPause, pause)
		}
		if multiplier := number(3); multiplier != 0 {
			exchange(&m.options.stepMultiplier, defaultStepMultiplier, multiplier)
		}
		result = m.options.setMode(true)
	default:
		vm.ArgError(L, 1, "invalid option '%s'", option)
	}
	return vm.Return(L, result)
}

func exchange(offset *int32, standard, value int64) lua.LValue {
	previous := standard + int64(*offset)
	*offset = int32(value - standard)
	return vm.Integer(previous)
}

func (o *options) setMode(incremental bool) lua.LValue {
	previous := lua.LString("generational")
	if o.incremental {
		previous = "incremental"
	}
	o.incremental = incremental
	return previous
}

// cycle sweeps and returns done. Inside a finalizer it fails with nil, as in Lua.
func (m *Meter) cycle(L *lua.LState, done lua.LValue) lua.LValue {
	if m.finalizing {
		return lua.LNil
	}
	m.options.stepped = 0
	m.collect()
	m.finalize(L)
	return done
}

// step sweeps once the steps add up to the heap, since a sweep cannot be done in parts.
func (m *Meter) step(L *lua.LState, kilobytes int64) lua.LValue {
	heap := m.bytes / 1024
	m.options.stepped += min(max(kilobytes, leastStep), heap)
	if m.options.stepped < heap {
		return lua.LFalse
	}
	return m.cycle(L, lua.LTrue)
}

// count walks for a fresh figure. A service that asks all the time gets an estimate between walks.
func (m *Meter) count() int64 {
	now := m.work()
	if m.options.countsPaidAt-now > max(countAdvance, countAdvanceWalks*m.cost*workPerCost) {
		return m.bytes + m.rt.Charged - m.chargedThen
	}
	m.record(newWalk(m.rt).run())
	m.options.countsPaidAt = max(m.options.countsPaidAt, now) + m.cost*workPerCost
	return m.bytes
}
