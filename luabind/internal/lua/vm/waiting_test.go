package vm_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/compiler"
	"luanet/luabind/internal/lua/stdlib"
	"luanet/luabind/internal/lua/vm"
)

func TestOnlyGoFramesMakeAWaitingThreadHoldAGoroutine(t *testing.T) {
	const count = 500
	wait := vm.Function("wait", func(L *lua.LState) int {
		return vm.SuspendThen(L, func(L *lua.LState) int { return vm.PushInteger(L, 7) })
	})
	for source, holds := range map[string]bool{
		`return (...)()`: false,
		`return select(3, pcall(xpcall, ..., print))`:                 false,
		`return coroutine.wrap(function(f) return f() end)(...)`:      false,
		`return setmetatable({}, { __index = ... }).x`:                false,
		`return setmetatable({}, { __add = ... }) + 1`:                false,
		`return tonumber((("x"):gsub(".", ...)))`:                     true,
		`return tonumber((coroutine.wrap(("").gsub)("x", ".", ...)))`: true,
	} {
		proto, err := compiler.Compile(source, "=case")
		require.NoError(t, err)
		pool := &vm.Pool{}
		rt := vm.NewRuntime(nil, pool)
		stdlib.Open(rt, &stdlib.Options{})
		before, threads := runtime.NumGoroutine(), make([]vm.Thread, count)
		for i := range threads {
			threads[i].InitRoot(rt, "task")
			vm.Return(threads[i].Stack(), proto.Instantiate(rt.Globals), wait)
			require.Equal(t, vm.Suspended, threads[i].Run(), source)
		}
		assert.Equal(t, holds, runtime.NumGoroutine()-before > count/2, source)
		for i := range threads {
			require.Equal(t, vm.Finished, threads[i].Run(), source)
			require.Equal(t, []lua.LValue{vm.Int(7)}, threads[i].Registers(), source)
		}
		rt.Close()
		require.NoError(t, pool.Close())
	}
}
