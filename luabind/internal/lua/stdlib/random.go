package stdlib

import (
	"math"
	"math/bits"
	"math/rand/v2"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// A generator is Blackman and Vigna's xoshiro256**, seeded as Lua 5.4 seeds it, so
// that a map or a replay made from a seed comes out the same. Zero means unseeded.
type generator struct{ a, b, c, d uint64 }

func (g *generator) next() uint64 {
	a, b, c, d := g.a, g.b, g.c^g.a, g.d^g.b
	*g = generator{a ^ d, b ^ c, c ^ b<<17, bits.RotateLeft64(d, 45)}
	return bits.RotateLeft64(b*5, 7) * 9
}

func (g *generator) seed(first, second uint64) {
	*g = generator{first, 0xff, second, 0}
	for range 16 {
		g.next()
	}
}

// upTo draws evenly from 0 to limit.
func (g *generator) upTo(limit uint64) uint64 {
	mask := uint64(1)<<bits.Len64(limit) - 1
	for {
		if drawn := g.next() & mask; drawn <= limit {
			return drawn
		}
	}
}

func (o *Options) newSeed() uint64 {
	if o.Seed != nil {
		return o.Seed()
	}
	return rand.Uint64()
}

func mathRandom(L *lua.LState) int {
	s := stateOf(L)
	if s.random == (generator{}) {
		s.random.seed(s.options.newSeed(), 0)
	}
	low, high := int64(1), int64(0)
	switch L.GetTop() {
	case 0:
		return pushFloat(L, float64(s.random.next()>>11)/(1<<53))
	case 1:
		if high = vm.CheckInteger(L, 1); high == 0 {
			return vm.PushInteger(L, int64(s.random.next()))
		}
	case 2:
		low, high = vm.CheckInteger(L, 1), vm.CheckInteger(L, 2)
	default:
		vm.Raise(L, "wrong number of arguments")
	}
	if low > high {
		vm.ArgError(L, L.GetTop(), "interval is empty")
	}
	return vm.PushInteger(L, low+int64(s.random.upTo(uint64(high-low))))
}

func mathRandomSeed(L *lua.LState) int {
	s := stateOf(L)
	first, whole := vm.ToInteger(vm.Arg(L, 1))
	if L.GetTop() == 0 {
		first = int64(s.options.newSeed())
	} else if !whole {
		f := vm.CheckFloat(L, 1)
		if first, whole = vm.ToInteger(lua.LNumber(math.Floor(f))); !whole {
			first = int64(math.Float64bits(f))
		}
	}
	second := optInteger(L, 2, 0)
	s.random.seed(uint64(first), uint64(second))
	return vm.PushInteger(L, first) + vm.PushInteger(L, second)
}
