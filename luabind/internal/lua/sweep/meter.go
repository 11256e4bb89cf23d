package sweep

import (
	"math"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// Work is counted in instructions, of about 25 ns. A sweep's cost counts only
// what survives it. Clearing a dead thing is paid for by the code that made it;
// counting that too would make each wait longer than the last.
const (
	costPerObject       = 6
	valuesPerCost       = 2
	chargedBytesPerWork = 16

	// workPerCost holds the sweep to a twentieth of a service's time.
	workPerCost = 20
	// leastWork spares small services, which may hold this much work's garbage.
	leastWork = 100_000
	// While sweeps find nothing to free, the wait doubles within these bounds.
	maxPatience, longestPatientWait = 3, 8_000_000
	// leastGrowth is the bytes per instruction that a service with a limit is assumed to gain.
	leastGrowth = 16
	// A loop may hold an object in a spare register for part of each pass. Waits differ by up to
	// this many polls, or every sweep could meet the loop in that part, and the object never go.
	waitSpread = 31
)

// A Meter paces one runtime's sweeps, and keeps its memory figure.
type Meter struct {
	// OnError, if set, is told what a finalizer raised.
	OnError func(*vm.Error)

	rt     *vm.Runtime
	doomed []lua.LValue // unreachable objects whose __gc is yet to run, the next one last
	limit  int64

	// The last walk's result and cost, the counters at the time, and the bytes gained per work before it.
	bytes, cost, workThen, chargedThen, growth int64
	// A sweep is due when either counter gets here.
	workDue, chargedDue int64

	patience   uint8
	stagger    uint8
	finalizing bool
	options    options
}

// Of returns rt's meter.
func Of(rt *vm.Runtime) *Meter {
	m := vm.Local[Meter](rt)
	if m.rt == nil {
		m.rt, m.workDue, m.chargedDue = rt, leastWork, math.MaxInt64
	}
	return m
}

// References keeps doomed objects, and all that they hold, until they are finalized.
func (m *Meter) References(visit func(lua.LValue)) {
	for _, object := range m.doomed {
		visit(object)
	}
}

func (m *Meter) work() int64 { return m.rt.Instructions + m.rt.Charged/chargedBytesPerWork }

// Due reports whether the runtime has worked enough to pay for a sweep.
func (m *Meter) Due() bool { return m.work() >= m.workDue || m.rt.Charged >= m.chargedDue }

// Run sweeps, then calls finalizers on L. It may be called from Host.Poll. Inside
// a finalizer, or after collectgarbage("stop"), it only renews the figure.
func (m *Meter) Run(L *lua.LState) {
	if m.finalizing || m.options.stopped {
		m.record(newWalk(m.rt).run())
		m.schedule(false)
		return
	}
	m.collect()
	m.finalize(L)
}

// Bytes returns the figure from the last walk, or 0 before the first.
func (m *Meter) Bytes() int64 { return m.bytes }

// Watch brings sweeps forward as the figure nears limit. A limit of 0 ends that.
func (m *Meter) Watch(limit int64) {
	m.limit = limit
	m.schedule(true)
}

func (m *Meter) record(w *walk) {
	if worked := m.work() - m.workThen; worked > 0 {
		m.growth = (w.bytes - m.bytes) / worked
	}
	m.bytes, m.cost = w.bytes, int64(len(w.objects)*costPerObject+w.values/valuesPerCost)
	m.workThen, m.chargedThen = m.work(), m.rt.Charged
}

// schedule sets when the next sweep is due, counting from the last walk.
func (m *Meter) schedule(fruitful bool) {
	m.patience = min(m.patience+1, maxPatience)
	if fruitful {
		m.patience = 0
	}
	wait := max(leastWork, m.cost*workPerCost)
	wait = max(wait, min(wait<<m.patience, longestPatientWait))
	m.stagger = (m.stagger + 1) % waitSpread
	wait += int64(m.stagger) * vm.PollInterval
	m.chargedDue = math.MaxInt64
	if m.limit > 0 {
		room := max(m.limit-m.bytes, 0)
		// Close to the limit, a steady service pays twice the usual share; one that grows pays what it takes.
		wait = min(wait, max(room/leastGrowth, m.cost*workPerCost/2))
		if m.growth > 0 {
			wait = min(wait, max(room, m.limit/8)/m.growth)
		}
		m.chargedDue = m.chargedThen + min(max(room, m.limit/2), math.MaxInt64-m.chargedThen)
	}
	m.workDue = m.workThen + max(wait, vm.PollInterval)
}
