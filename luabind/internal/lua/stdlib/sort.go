package stdlib

import (
	"math"
	"math/bits"
	"math/rand/v2"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// A sorter runs a median-of-three quicksort. Package slices would not notice an
// inconsistent order, and would leave ties elsewhere than Lua does.
type sorter struct {
	list
	items       []lua.LValue   // the list in place, or nil to go through its metamethods
	keys        []float64      // what the order compares for each item, if those are all numbers
	order       *lua.LFunction // nil means <
	shortcut    vm.Order
	hasShortcut bool
	comparisons int
}

func tableSort(L *lua.LState) int {
	s := sorter{list: checkWritableList(L)}
	length := s.length()
	if length < 2 {
		return 0
	}
	if length >= math.MaxInt32 {
		vm.ArgError(L, 1, "array too big")
	}
	s.order, s.items = vm.Opt(L, 2, vm.CheckFunction, nil), s.span(1, length)
	if s.hasShortcut = s.order == nil; !s.hasShortcut {
		s.shortcut, s.hasShortcut = vm.OrderOf(L, s.order)
	}
	if s.hasShortcut && s.items != nil {
		s.keys = s.shortcut.Keys(L, s.items)
	}
	s.sort(1, length, 2*bits.Len64(uint64(length)))
	return 0
}

func (s *sorter) at(i int64) lua.LValue {
	if s.items != nil {
		return s.items[i-1]
	}
	return s.get(i)
}

func (s *sorter) swap(i, j int64) {
	if s.keys != nil {
		s.keys[i-1], s.keys[j-1] = s.keys[j-1], s.keys[i-1]
	}
	if s.items != nil {
		s.items[i-1], s.items[j-1] = s.items[j-1], s.items[i-1]
		vm.RuntimeOf(s.L).Wrote(s.items[i-1])
		vm.RuntimeOf(s.L).Wrote(s.items[j-1])
		return
	}
	a, b := s.get(i), s.get(j)
	s.set(i, b)
	s.set(j, a)
}

// before reports whether item i belongs before item j.
func (s *sorter) before(i, j int64) bool {
	s.comparisons++
	vm.PollAt(s.L, s.comparisons)
	if s.keys != nil {
		return s.keys[i-1] < s.keys[j-1]
	}
	return s.less(s.at(i), s.at(j))
}

func (s *sorter) less(a, b lua.LValue) bool {
	if s.hasShortcut {
		if less, known := s.shortcut.Less(a, b); known {
			return less
		}
	}
	if s.order != nil {
		return lua.LVAsBool(vm.Apply(s.L, s.order, a, b))
	}
	return vm.Less(s.L, a, b)
}

// arrange puts two items in order, and reports whether they had to move.
func (s *sorter) arrange(i, j int64) bool {
	wrong := s.before(j, i)
	if wrong {
		s.swap(i, j)
	}
	return wrong
}

// sort orders the items from low to high. Once patience has run out, pivots are
// drawn at random, so that no input takes quadratic time.
func (s *sorter) sort(low, high int64, patience int) {
	if low >= high {
		return
	}
	if s.arrange(low, high); high-low == 1 {
		return
	}
	middle := (low + high) / 2
	if patience <= 0 {
		middle = low + 1 + rand.Int64N(high-low-1)
	}
	if !s.arrange(low, middle) {
		s.arrange(middle, high)
	}
	if high-low > 2 {
		split := s.partition(low, middle, high)
		s.sort(low, split-1, patience-1)
		s.sort(split+1, high, patience-1)
	}
}

// partition returns where the middle item ends up. A consistent order stops both scans inside the range.
func (s *sorter) partition(low, middle, high int64) int64 {
	parked := high - 1
	s.swap(middle, parked)
	for left, right := low+1, parked-1; ; left, right = left+1, right-1 {
		for ; s.before(left, parked); left++ {
			s.require(left < parked)
		}
		for ; s.before(parked, right); right-- {
			s.require(right >= left)
		}
		if right < left {
			s.swap(parked, left)
			return left
		}
		s.swap(left, right)
	}
}

func (s *sorter) require(consistent bool) {
	if !consistent {
		vm.Raise(s.L, "invalid order function for sorting")
	}
}
