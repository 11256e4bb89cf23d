package sweep

import (
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/compiler"
	"luanet/luabind/internal/lua/vm"
)

// inRuntime runs test on a thread, with the globals as the only other root.
func inRuntime(t testing.TB, test func(L *lua.LState, m *Meter, globals *lua.LTable)) {
	pool := &vm.Pool{}
	rt := vm.NewRuntime(nil, pool)
	rt.Globals = vm.NewTable(0, 0)
	assert.Nil(t, rt.Do(func(L *lua.LState) { test(L, Of(rt), rt.Globals) }))
	rt.Close()
	assert.NoError(t, pool.Close())
}

func withMetafield(L *lua.LState, name string, value lua.LValue) *lua.LTable {
	t := vm.NewTable(0, 0)
	vm.SetMetatable(L, t, vm.NewShape(name).New(value))
	return t
}

func addRecords(list *lua.LTable, count int) {
	for i := range count {
		record := vm.NewTable(0, 3)
		vm.SetString(record, "id", lua.LNumber(i))
		vm.SetString(record, "name", lua.LString("player"+strconv.Itoa(i)))
		vm.SetString(record, "bag", vm.NewList([]lua.LValue{lua.LNumber(i), lua.LTrue}))
		vm.Append(list, record)
	}
}

func TestChainOfEphemeronsLivesByItsFirstKey(t *testing.T) {
	inRuntime(t, func(L *lua.LState, m *Meter, globals *lua.LTable) {
		const length = 100_000
		weak, key := withMetafield(L, "__mode", lua.LString("k")), vm.NewTable(0, 0)
		vm.SetString(globals, "weak", weak)
		vm.SetString(globals, "first", key)
		for range length {
			next := vm.NewTable(0, 0)
			vm.Set(weak, key, next)
			key = next
		}
		m.Collect(L)
		assert.Len(t, vm.StorageOf(weak).Hashed, length)
		vm.SetString(globals, "first", lua.LNil)
		m.Collect(L)
		assert.Equal(t, vm.Storage{}, vm.StorageOf(weak))
	})
}

func TestSweepInsideAGoTraversalLosesNoEntry(t *testing.T) {
	inRuntime(t, func(L *lua.LState, m *Meter, globals *lua.LTable) {
		sparse := vm.NewTable(0, 0)
		vm.Append(globals, sparse)
		var want, got []lua.LValue
		for _, key := range []func(int) lua.LValue{
			func(i int) lua.LValue { return vm.Integer(int64(i)) },
			func(i int) lua.LValue { return lua.LString("k" + strconv.Itoa(i)) },
		} {
			for i := 1; i <= 1000; i++ {
				vm.Set(sparse, key(i), lua.LTrue)
			}
			for i := 1; i <= 1000; i++ {
				if i%100 == 0 {
					want = append(want, key(i))
				} else {
					vm.Set(sparse, key(i), lua.LNil)
				}
			}
		}
		vm.ForEach(sparse, func(key, _ lua.LValue) {
			got = append(got, key)
			m.Collect(L)
		})
		assert.Equal(t, want, got)
	})
}

func TestAbandonedCoroutineEnds(t *testing.T) {
	inRuntime(t, func(L *lua.LState, m *Meter, globals *lua.LTable) {
		var threads [2]*vm.Thread
		for i := range threads {
			threads[i] = vm.NewCoroutine(L, vm.Function("yield", vm.Yield))
			assert.Nil(t, vm.CheckResume(L, threads[i], 0))
			vm.Apply(L, vm.Function("resume", func(L *lua.LState) int {
				return vm.Resume(L, threads[i], 0, func(L *lua.LState) int {
					_, count, _ := vm.Resumed(L)
					return count
				})
			}))
		}
		vm.SetString(globals, "held", threads[0])
		task := &vm.Thread{}
		task.InitRoot(m.rt, "owner")
		task.Stack()
		vm.ThreadOf(L).Stack()
		m.Collect(L)
		assert.ElementsMatch(t, []*vm.Thread{vm.ThreadOf(L), threads[0], task}, m.rt.Threads())
	})
}

func TestFinalizersRunOnceNewestFirst(t *testing.T) {
	inRuntime(t, func(L *lua.LState, m *Meter, globals *lua.LTable) {
		var raised []string
		m.OnError = func(err *vm.Error) { raised = append(raised, err.Error()) }
		finalizer := vm.Function("gc", func(L *lua.LState) int {
			vm.Throw(vm.GetInt(vm.CheckTable(L, 1), 1))
			return 0
		})
		for _, name := range []string{"held", "old", "new"} {
			object := withMetafield(L, "__gc", finalizer)
			vm.SetMetatable(L, object, vm.TableMetatable(object))
			vm.Append(object, lua.LString(name))
			if name == "held" {
				vm.Append(globals, object)
			}
		}
		m.Collect(L)
		m.Collect(L)
		assert.Equal(t, []string{"new", "old"}, raised)
		FinalizeAll(L)
		assert.Equal(t, []string{"new", "old", "held"}, raised)
	})
}

func heapBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func TestFigureIsCloseToTheHeap(t *testing.T) {
	inRuntime(t, func(_ *lua.LState, m *Meter, globals *lua.LTable) {
		before := heapBytes()
		addRecords(globals, 20_000)
		assert.InEpsilon(t, heapBytes()-before, float64(Measure(m.rt)), 0.2)
	})
}

func TestFigureCountsALongStringOnceAndNoView(t *testing.T) {
	inRuntime(t, func(_ *lua.LState, m *Meter, globals *lua.LTable) {
		long := lua.LString(strings.Repeat("x", 1<<20))
		for range 10 {
			vm.Append(globals, long)
		}
		view := vm.NewList([]lua.LValue{long + "y"})
		vm.Freeze(view)
		vm.Append(globals, view)
		assert.InEpsilon(t, 1<<20, Measure(m.rt), 0.01)
	})
}

func TestWatchNoticesAStringThatDoubles(t *testing.T) {
	inRuntime(t, func(L *lua.LState, m *Meter, globals *lua.LTable) {
		const limit = 1 << 20
		m.Watch(limit)
		text := "x"
		for m.Bytes() <= limit && len(text) < 16*limit {
			text += text
			vm.Charge(L, len(text))
			vm.SetString(globals, "text", lua.LString(text))
			if m.Due() {
				m.Step(L)
			}
		}
		assert.LessOrEqual(t, len(text), 2*limit)
	})
}

func TestWalkVisitsEachObjectOnceAtAnyDepth(t *testing.T) {
	inRuntime(t, func(L *lua.LState, m *Meter, globals *lua.LTable) {
		const depth = 200_000
		link := withMetafield(L, "__mode", lua.LString("v"))
		vm.Append(globals, link)
		for range depth {
			next := vm.NewList([]lua.LValue{globals})
			vm.Append(link, next)
			link = next
		}
		tables := 0
		Walk(m.rt, func(v lua.LValue) {
			if v.Type() == lua.LTTable {
				tables++
			}
		})
		assert.Equal(t, depth+3, tables)
	})
}

// A sweepingHost sweeps when one is due, as a service does.
type sweepingHost struct{ vm.Host }

func (sweepingHost) Poll(L *lua.LState) {
	if m := Of(vm.RuntimeOf(L)); m.Due() {
		m.Step(L)
	}
}

// Each loop holds the weak value in a spare register for part of a pass.
func TestNoLoopKeepsStepWithTheSweep(t *testing.T) {
	for padding := range 16 {
		proto, err := compiler.Compile("local weak, idle = ... passes = 0 while weak[1] do "+
			strings.Repeat("idle = 1 ", padding)+"passes = passes + 1 if passes > 2000000 then break end end", "=loop")
		require.NoError(t, err)
		inRuntime(t, func(L *lua.LState, _ *Meter, globals *lua.LTable) {
			rt, weak := vm.RuntimeOf(L), withMetafield(L, "__mode", lua.LString("v"))
			rt.Host = sweepingHost{rt.Host}
			vm.Append(weak, vm.NewTable(0, 0))
			vm.Apply(L, proto.Instantiate(globals), weak)
			assert.Zero(t, vm.RawLen(weak), "padding %d", padding)
		})
	}
}
