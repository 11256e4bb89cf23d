package stdlib

import (
	"testing"

	"github.com/stretchr/testify/assert"
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// This fails if the compiler's output changes so that common orders lose their shortcut.
func TestOnlySimpleOrdersHaveAShortcut(t *testing.T) {
	rt := newRuntime(t, &Options{})
	vm.SetString(rt.Globals, "shortcut", vm.Function("shortcut", func(L *lua.LState) int {
		order, ok := vm.OrderOf(L, vm.CheckFunction(L, 1))
		if !ok {
			return push(L, lua.LString("none"))
		}
		less, known := order.Less(vm.Arg(L, 2), vm.Arg(L, 3))
		return vm.Return(L, lua.LBool(less), lua.LBool(known))
	}))
	const low, high = `{ 1, id = 1, name = "a" }`, `{ 2, id = 1 << 60, name = "b" }`
	for _, c := range []struct{ body, arguments, expected string }{
		{"a < b", "1, 2", "true true"}, {"a > b", "1, 2", "false true"}, {"b > a", "1, 2", "true true"},
		{"a < b", "1, 1", "false true"}, {"a > b", "0 / 0, 1", "false true"}, {"a < b", "1, '2'", "false false"},
		{"a.id < b.id", low + "," + high, "true true"}, {"a.name > b.name", low + "," + high, "false true"},
		{"b[1] < a[1]", low + "," + high, "false true"}, {"b[1] > a[1]", low + "," + high, "true true"},
		{"a.id < b.id", "{}, {}", "false false"}, {"a.id < b.id", "1, 2", "false false"},
		{"a <= b", "1, 2", "none"}, {"not (a < b)", "1, 2", "none"}, {"a < a", "1, 2", "none"}, {"a < 1", "1, 2", "none"},
		{"a.id < b.name", "1, 2", "none"}, {"a.id < a.id", "1, 2", "none"}, {"a.id < b", "1, 2", "none"},
		{"a < b, 1", "1, 2", "none"}, {"a[b] < b[b]", "1, 2", "none"}, {"", "1, 2", "none"},
	} {
		assert.Equal(t, c.expected, run(t, rt, "return shortcut(function(a, b) return "+c.body+" end, "+c.arguments+")"), c.body)
	}
}

// The first sort's order builds a list on which each pivot is the worst one (McIlroy's adversary).
func TestNoListMakesSortQuadratic(t *testing.T) {
	assert.Equal(t, "true", run(t, newRuntime(t, &Options{}), `
		local items, ranks, fixed, candidate, calls = {}, {}, 0, nil, 0
		for i = 1, 1000 do items[i] = i end
		table.sort(items, function(a, b)
			if not ranks[a] and not ranks[b] then fixed = fixed + 1 ranks[a == candidate and a or b] = fixed end
			candidate = not ranks[a] and a or not ranks[b] and b or candidate
			return (ranks[a] or math.huge) < (ranks[b] or math.huge)
		end)
		for i = 1, 1000 do items[i] = ranks[i] or math.huge end
		table.sort(items, function(a, b) calls = calls + 1 return a < b end)
		return calls < 50000 or calls`))
}
