package sweep

import (
	"math"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// Sweeps are paced by allocation. The loop does not charge for the numbers that it makes, so fuel stands for those.
const (
	bytesPerFuel = 8
	// A slice takes about a millisecond, and is due after so many bytes. A cycle
	// then ends before the service has allocated a third of its size.
	sliceSteps, sliceBytes = 40_000, 128 << 10
	// A service that may be near its limit has its slices this much sooner.
	urgency = 4
	// leastWait spares small services, which may hold this much garbage in weak tables and finalizers.
	leastWait = 512 << 10
	// A service waits for twice its size, and while sweeps free nothing that doubles up to maxPatience times.
	maxPatience = 3
	// With nothing to clear or finalize, only the figure needs a walk, and only for the warning in the log.
	figureWait, growingFactor, steadyFactor = 32 << 20, 4, 32
	// fewThreads may be abandoned without being worth a walk.
	fewThreads = 256
)

// A Meter paces one runtime's sweeps, and keeps its memory figure.
type Meter struct {
	// OnError, if set, is told what a finalizer raised.
	OnError func(*vm.Error)

	rt     *vm.Runtime
	cycle  *cycle       // a sliced one that is under way
	doomed []lua.LValue // unreachable objects whose __gc is yet to run, the next one last
	limit  int64

	// What the last walk found, and the counters when it began. During a cycle, sliced is the work at the last slice.
	bytes, least, steps, workThen, chargedThen, sliced int64
	refreshedAt                                        int64 // the work at the last Refresh
	threadsThen                                        int

	patience            uint8
	growing, finalizing bool
	wanted, urgent      bool
	options             options
}

// Of returns rt's meter.
func Of(rt *vm.Runtime) *Meter {
	m := vm.Local[Meter](rt)
	m.rt = rt
	return m
}

// References keeps doomed objects, and all that they hold, until they are finalized.
func (m *Meter) References(visit func(lua.LValue)) {
	for _, object := range m.doomed {
		visit(object)
	}
}

func (m *Meter) work() int64 { return m.rt.Charged + m.rt.Instructions*bytesPerFuel }

// Bytes returns the figure from the last walk, or 0 before the first.
func (m *Meter) Bytes() int64 { return m.bytes }

// Least is the figure less what was allocated during the walk, which may be garbage already.
func (m *Meter) Least() int64 { return m.least }

// Watch brings sweeps forward as the figure nears limit. A limit of 0 ends that.
func (m *Meter) Watch(limit int64) { m.limit = limit }

// IsUnderWay reports whether a cycle has begun or is wanted. The host should call Step until it ends, even while idle.
func (m *Meter) IsUnderWay() bool { return m.cycle != nil || m.wanted }

// Refresh renews the figure at once if the service is small, and else asks
// for a cycle. It reports whether the figure is right now, and runs no Lua code.
func (m *Meter) Refresh() bool {
	if m.IsUnderWay() || m.refreshedAt == m.work() && m.bytes > 0 {
		return !m.IsUnderWay()
	}
	m.refreshedAt = m.work()
	if m.steps < sliceSteps {
		w := newWalk(m.rt)
		if w.markRoots(); w.drain(sliceSteps) {
			m.bytes, m.least, m.steps = w.bytes, w.bytes, int64(w.steps)
			return true
		}
	}
	m.wanted, m.steps = true, max(m.steps, sliceSteps)
	return false
}

// Due reports whether the runtime has allocated enough for a Step.
func (m *Meter) Due() bool {
	if m.cycle != nil {
		return m.work()-m.sliced >= sliceBytes || m.urgent && m.work()-m.sliced >= sliceBytes/urgency
	}
	worked, charged := m.work()-m.workThen, m.rt.Charged-m.chargedThen
	if m.limit > 0 {
		// Close to the limit, a steady service is walked whenever it has allocated a quarter of that.
		room := max(m.limit-m.bytes, m.limit/4)
		if m.bytes > m.limit && m.least <= m.limit || charged >= room || worked >= 4*room {
			return true
		}
	}
	if m.rt.HasWeakTables || len(m.rt.Finalizable) > 0 || len(m.doomed) > 0 || m.rt.ThreadCount() > 2*m.threadsThen+fewThreads {
		return worked >= max(leastWait, 2*m.bytes)<<m.patience
	}
	if m.growing {
		return charged >= max(figureWait, growingFactor*m.bytes)
	}
	return charged >= max(figureWait, steadyFactor*m.bytes)
}

// Step does about a millisecond of sweeping, then calls finalizers on L. It reports whether
// the figure is new. It may be called from Host.Poll, and a large allocation makes it do more.
func (m *Meter) Step(L *lua.LState) (measured bool) {
	if m.cycle == nil && m.steps < sliceSteps && m.sweepSmall() {
		m.finalize(L)
		return true
	}
	if m.cycle == nil {
		c := newCycle(m.rt)
		if !c.slice() {
			if !m.isFarOver() {
				return false
			}
			m.Collect(L)
			return true
		}
		m.cycle, m.wanted, m.sliced = c, false, m.work()
		m.urgent = m.limit > 0 && m.bytes+m.rt.Charged-m.chargedThen > m.limit*3/4
		m.begin()
	}
	c, steps := m.cycle, sliceSteps
	if m.isFarOver() {
		steps = math.MaxInt / 2
	}
	m.sliced = m.work()
	if c.stage == finding && m.isPaused() {
		if measured = c.settle(c.steps + steps); measured {
			c.stage = unmarking
		}
	} else {
		before := c.stage
		c.advance(c.steps + steps)
		measured = before < unmarking && c.stage >= unmarking
	}
	if measured {
		m.record(c)
	}
	if m.takeDoomed(c); c.stage == ended {
		m.rt.EndMarking()
		m.cycle = nil
	}
	m.finalize(L)
	return measured
}

// isFarOver is true when allocations outrun the slices so far that the limit would mean little.
func (m *Meter) isFarOver() bool { return m.limit > 0 && m.rt.Charged-m.chargedThen > m.limit }

// isPaused is true inside a finalizer and after collectgarbage("stop"), when a sweep only renews the figure.
func (m *Meter) isPaused() bool { return m.finalizing || m.options.stopped }

// sweepSmall returns false if the service proves too large for one slice.
func (m *Meter) sweepSmall() bool {
	c := newCycle(m.rt)
	if !c.settle(sliceSteps) {
		m.steps = sliceSteps
		return false
	}
	if m.begin(); !m.isPaused() {
		c.advance(math.MaxInt)
	}
	m.wanted = false
	m.record(c)
	m.takeDoomed(c)
	return true
}

// Collect does a whole sweep, however long that takes, and calls the finalizers.
func (m *Meter) Collect(L *lua.LState) {
	m.abandonCycle()
	c := newCycle(m.rt)
	m.begin()
	c.advance(math.MaxInt)
	m.record(c)
	m.takeDoomed(c)
	m.finalize(L)
}

func (m *Meter) abandonCycle() {
	if c := m.cycle; c != nil {
		c.stage = unmarking
		c.advance(math.MaxInt)
		m.rt.EndMarking()
		m.cycle = nil
	}
}

func (m *Meter) takeDoomed(c *cycle) {
	if len(c.doomed) > 0 {
		m.doomed, c.doomed = append(c.doomed, m.doomed...), nil
	}
}

func (m *Meter) begin() { m.workThen, m.chargedThen = m.work(), m.rt.Charged }

func (m *Meter) record(c *cycle) {
	m.growing, m.patience = c.bytes > m.bytes+m.bytes/2, min(m.patience+1, maxPatience)
	if c.freed {
		m.patience = 0
	}
	m.bytes, m.least, m.steps = c.bytes, c.bytes-(m.rt.Charged-m.chargedThen), int64(c.steps)
	m.threadsThen, m.rt.HasWeakTables = m.rt.ThreadCount(), c.sawWeak
}
