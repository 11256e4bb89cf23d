package sweep

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

const (
	defaultPause, defaultStepMultiplier = 200, 100
	// leastStep is the kilobytes that collectgarbage("step") counts for, as in Lua.
	leastStep = 8
	// A count is paid for by this many bytes of work for each step of its walk.
	workPerStep = 64
	// Counts may run this far ahead of that work: about 100 walks of a small service, or 3 of any.
	countAdvance, countAdvanceWalks = 32 << 20, 3
)

// options is what collectgarbage remembers. The mode and its parameters are only reported back.
type options struct {
	stepped               int64 // kilobytes of steps since the last whole cycle
	countsPaidAt          int64 // the work by which the walks for "count" are paid for
	countedAt             int64 // what had been charged at the last of those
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
		result = m.sweepAndReturn(L, result)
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

// sweepAndReturn fails with nil inside a finalizer, as in Lua.
func (m *Meter) sweepAndReturn(L *lua.LState, done lua.LValue) lua.LValue {
	if m.finalizing {
		return lua.LNil
	}
	m.options.stepped = 0
	m.Collect(L)
	return done
}

// step sweeps once the steps add up to the heap, as they would in Lua.
func (m *Meter) step(L *lua.LState, kilobytes int64) lua.LValue {
	heap := m.bytes / 1024
	m.options.stepped += min(max(kilobytes, leastStep), heap)
	if m.options.stepped < heap {
		return lua.LFalse
	}
	return m.sweepAndReturn(L, lua.LTrue)
}

// count walks for a fresh figure. A service that asks all the time gets an estimate between walks.
func (m *Meter) count() int64 {
	now := m.work()
	if m.options.countsPaidAt-now > max(countAdvance, countAdvanceWalks*m.steps*workPerStep) {
		return m.bytes + m.rt.Charged - max(m.chargedThen, m.options.countedAt)
	}
	w := newWalk(m.rt).run()
	m.bytes, m.least, m.steps, m.options.countedAt = w.bytes, w.bytes, int64(w.steps), m.rt.Charged
	m.options.countsPaidAt = max(m.options.countsPaidAt, now) + m.steps*workPerStep
	return m.bytes
}
