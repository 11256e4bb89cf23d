package sweep

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/compiler"
	"luanet/luabind/internal/lua/vm"
)

// Each treasure is in one place at a time, and moves between slices. Ballast makes the cycle long.
const juggler = `
local slice, weak, random = ...
local places, cells, COUNT = {}, {}, 400
for i = 1, COUNT do
	local ballast = {}
	for k = 1, 40 do ballast[k] = { k } end
	local held
	cells[i] = function(v) held, v = v, held return v end
	places[i] = { ballast = ballast, item = { i } }
	weak[i], weak[COUNT + i] = places[i].item, {}
end
local hand = {}
weak[0] = hand
while not slice() do
	for _ = 1, 50 do
		local place, way = places[random(COUNT)], random(4)
		if way == 1 then place.item, hand = hand, place.item
		elseif way == 2 then hand = cells[random(COUNT)](hand)
		elseif way == 3 then place.ballast[41], hand = hand, place.ballast[41]
		elseif hand then place[hand], hand = true, nil end
	end
end
local kept, lost = 0, 0
for i = 0, COUNT do kept = kept + (weak[i] and 1 or 0) end
for i = 1, COUNT do lost = lost + (weak[COUNT + i] and 0 or 1) end
return kept .. " " .. lost`

func TestSlicesMissNothingThatMoves(t *testing.T) {
	proto, err := compiler.Compile(juggler, "=juggler")
	require.NoError(t, err)
	for seed := range uint64(10) {
		inRuntime(t, func(L *lua.LState, m *Meter, globals *lua.LTable) {
			slices, random := 0, rand.New(rand.NewPCG(seed, 1))
			c := newCycle(m.rt)
			slice := vm.Function("slice", func(L *lua.LState) int {
				if slices++; slices == 1 {
					assert.True(t, c.slice())
				}
				c.advance(c.steps + 1000)
				return vm.Return(L, lua.LBool(c.stage == ended))
			})
			pick := vm.Function("random", func(L *lua.LState) int { return vm.PushInteger(L, 1+random.Int64N(vm.CheckInteger(L, 1))) })
			result := vm.Apply(L, proto.Instantiate(globals), slice, withMetafield(L, "__mode", lua.LString("v")), pick)
			assert.Equal(t, "401 400", result.String(), "seed %d", seed)
			assert.Greater(t, slices, 100)
		})
	}
}

func TestNoSliceGrowsWithTheService(t *testing.T) {
	inRuntime(t, func(L *lua.LState, m *Meter, globals *lua.LTable) {
		addRecords(globals, 100_000)
		weak := withMetafield(L, "__mode", lua.LString("k"))
		vm.Append(globals, weak)
		for range 100_000 {
			vm.Set(weak, vm.NewTable(0, 0), lua.LTrue)
		}
		m.Step(L)
		for c := m.cycle; m.IsUnderWay(); {
			before := c.steps
			m.Step(L)
			assert.Less(t, c.steps-before, sliceSteps+100)
		}
		key, _ := vm.Next(L, weak, lua.LNil)
		assert.Equal(t, lua.LNil, key)
		assert.InEpsilon(t, Measure(m.rt), m.Bytes(), 0.15)
		assert.False(t, vm.IsMarked(globals))
	})
}

func TestAServiceWithNothingToClearIsHardlyWalked(t *testing.T) {
	inRuntime(t, func(L *lua.LState, m *Meter, _ *lua.LTable) {
		m.rt.Instructions += 1 << 40
		vm.Charge(L, figureWait-1)
		assert.False(t, m.Due())
		withMetafield(L, "__mode", lua.LString("v"))
		assert.True(t, m.Due())
	})
}
