package luabind_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind"
)

// kit is written against gopher-lua's public API alone.
func kit(L *lua.LState) int {
	var held *lua.LTable
	var handlers []*lua.LFunction
	one := func(L *lua.LState, value lua.LValue) int {
		L.Push(value)
		return 1
	}
	counter := L.NewTypeMetatable("counter")
	L.SetField(counter, "__index", L.SetFuncs(L.NewTable(), map[string]lua.LGFunction{"add": func(L *lua.LState) int {
		*L.CheckUserData(1).Value.(*int) += L.CheckInt(2)
		return one(L, L.Get(1))
	}}))
	L.SetField(counter, "__tostring", L.NewFunction(func(L *lua.LState) int {
		return one(L, lua.LString(fmt.Sprint("count ", *L.CheckUserData(1).Value.(*int))))
	}))
	module := L.SetFuncs(L.NewTable(), map[string]lua.LGFunction{
		"same": func(L *lua.LState) int { return L.GetTop() },
		"sum": func(L *lua.LState) int {
			total := lua.LNumber(0)
			L.CheckTable(1).ForEach(func(_, value lua.LValue) { total += value.(lua.LNumber) })
			return one(L, total)
		},
		"build": func(L *lua.LState) int {
			outer, inner := L.NewTable(), L.NewTable()
			inner.Append(lua.LNumber(1.5))
			inner.Append(outer)
			outer.RawSetString("inner", inner)
			return one(L, outer)
		},
		"edit": func(L *lua.LState) int {
			t := L.CheckTable(1)
			t.Remove(1)
			t.RawSetString("gone", lua.LNil)
			t.RawGetString("deep").(*lua.LTable).RawSetString("n", lua.LNumber(t.Len()))
			return 0
		},
		"hold": func(L *lua.LState) int { held = L.CheckTable(1); return 0 },
		"bump": func(L *lua.LState) int {
			held.RawSetString("n", held.RawGetString("n").(lua.LNumber)+1)
			return 0
		},
		"field": func(L *lua.LState) int { return one(L, L.GetField(L.Get(1), L.CheckString(2))) },
		"counter": func(L *lua.LState) int {
			made := L.NewUserData()
			made.Value, made.Metatable = new(int), counter
			return one(L, made)
		},
		"fail":  func(L *lua.LState) int { L.RaiseError("no %s", L.CheckString(1)); return 0 },
		"throw": func(L *lua.LState) int { L.Error(L.Get(1), 0); return 0 },
		"on":    func(L *lua.LState) int { handlers = append(handlers, L.CheckFunction(1)); return 0 },
		"emit": func(L *lua.LState) int {
			if err := L.CallByParam(lua.P{Fn: handlers[L.CheckInt(1)-1], NRet: 1, Protect: true}, L.Get(2)); err != nil {
				L.Push(lua.LFalse)
				return 1 + one(L, err.(*lua.ApiError).Object)
			}
			return 1
		},
		"global": func(L *lua.LState) int {
			L.SetGlobal("answer", L.GetGlobal("question"))
			return 0
		},
		"eval": func(L *lua.LState) int {
			if err := L.DoString(L.CheckString(1)); err != nil {
				L.RaiseError("%v", err)
			}
			return 1
		},
	})
	return one(L, module)
}

// portable is both Lua 5.1 and Lua 5.4.
const portable = `local kit = require "kit"
local t, f = { 1, 2, 3, x = 4.5 }, function() end
print(kit.sum(t), kit.same(t) == t, kit.same(f) == f, kit.same(7, "s", nil, false))
local built = kit.build()
print(built.inner[1], built.inner[2] == built, #built.inner, kit.same(built) == built)
local edited = { "a", "b", "c", gone = 1, deep = {} }
kit.edit(edited)
print(table.concat(edited), edited.gone, edited.deep.n)
local kept = { n = 1 }
kit.hold(kept)
kept.n = 10
kit.bump()
print(kept.n, kit.field(setmetatable({}, { __index = function(_, k) return k .. "!" end }), "hi"))
local c = kit.counter()
print(tostring(c:add(2):add(3)), c:add(0) == c, type(c))
print(pcall(function() kit.fail "way" end))
print((select(2, pcall(function() c:add {} end)):match "main.lua:17: bad argument #2 to add"))
print(select(2, pcall(kit.throw, t)) == t)
kit.on(function(event) event.seen = true return event.n * 2 end)
kit.on(function() error(t) end)
local event = { n = 21 }
print(kit.emit(1, event), event.seen, select(2, kit.emit(2)) == t)
question = 42
kit.global()
print(answer, kit.eval "return ('x'):rep(2) .. question")
`

func runWithKit(t *testing.T, source string) string {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile(filepath.Join(".", "main.lua"), []byte(source), 0o644))
	var printed, log strings.Builder
	node, err := luabind.Start(luabind.Config{
		Script: "main.lua", Stdout: &printed, Stderr: &log, GopherModules: map[string]lua.LGFunction{"kit": kit},
		Modules: map[string]luabind.Module{"go": {"collect": func(...any) ([]any, error) { runtime.GC(); return nil, nil }}},
	})
	require.NoError(t, err)
	_, err = node.Wait()
	require.NoError(t, err, log.String())
	return printed.String()
}

func TestGopherModuleActsAsInAStockState(t *testing.T) {
	got := runWithKit(t, portable)
	var want strings.Builder
	stock := lua.NewState()
	defer stock.Close()
	stock.PreloadModule("kit", kit)
	stock.SetGlobal("print", stock.NewFunction(func(L *lua.LState) int {
		words := make([]string, L.GetTop())
		for i := range words {
			words[i] = L.Get(i + 1).String()
		}
		want.WriteString(strings.Join(words, "\t") + "\n")
		return 0
	}))
	require.NoError(t, stock.DoFile("main.lua"))
	assert.Equal(t, want.String(), got)
	assert.Contains(t, got, "main.lua:17: bad argument")
}

func TestGopherModuleInAService(t *testing.T) {
	assert.Equal(t, "3.0\t4611686018427387905\ttrue\n2\t6\nb\ta\n", runWithKit(t, `
		local skynet, kit, go = require "skynet", require "kit", require "go"
		local t = { 3.0, (1 << 62) + 1, [(1 << 62) + 1] = true }
		kit.same(t)
		print(t[1], t[2], t[(1 << 62) + 1])

		local kept = { n = 0 }
		kit.hold(kept)
		for _ = 1, 4 do
			for _ = 1, 50 do kit.same {} end
			go.collect()
		end
		kept.n = 1
		kit.bump()
		require("skynet.sharetable").loadtable("prices", { 1, 2, 3 })
		print(kept.n, kit.sum(require("skynet.sharetable").query "prices"))

		kit.on(function(job) skynet.sleep(job.ticks) return job.name end)
		skynet.start(function()
			local order = {}
			skynet.fork(function() table.insert(order, (kit.emit(1, { ticks = 0, name = "b" }))) end)
			local last = kit.emit(1, { ticks = 3, name = "a" })
			print(order[1], last)
			require("luanet").stop()
		end)`))
}
