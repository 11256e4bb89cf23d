package compiler_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/compiler"
	"luanet/luabind/internal/lua/syntax"
	"luanet/luabind/internal/lua/vm"
)

// call runs a function with no library, and returns its results or its error as text.
func call(t testing.TB, proto *vm.Proto) string {
	pool := &vm.Pool{}
	rt := vm.NewRuntime(nil, pool)
	var results []string
	err := rt.Do(func(L *lua.LState) {
		L.Push(proto.Instantiate(vm.NewTable(0, 0)))
		vm.Call(L, 0, lua.MultRet)
		for i := range L.GetTop() {
			results = append(results, vm.Display(L, L.Get(i+1)))
		}
	})
	rt.Close()
	require.NoError(t, pool.Close())
	if err != nil {
		return err.Error()
	}
	return strings.Join(results, " ")
}

func compile(t testing.TB, source string) *vm.Proto {
	proto, err := compiler.Compile(source, "=case")
	require.NoError(t, err)
	return proto
}

func eval(t testing.TB, source string) string { return call(t, compile(t, source)) }

// repeated joins a pattern filled with each number from 1 to count.
func repeated(count int, pattern string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(strings.ReplaceAll(pattern, "$", fmt.Sprint(i+1)))
	}
	return text.String()
}

func TestLongChainsNeedFewRegisters(t *testing.T) {
	assert.Equal(t, "50001", eval(t, "local a = 1 return a"+strings.Repeat("+1", 50_000)))
	assert.Equal(t, "3", eval(t, "local a = 1 return a"+strings.Repeat("|2", 50_000)))
	assert.Equal(t, "50001", eval(t, "local a = 1 return (a"+strings.Repeat("+a", 50_000)+") & 0xFFFFF"))
	assert.Equal(t, "1", eval(t, "local a = 1 return "+strings.Repeat("a&(", 90)+"a"+strings.Repeat(")", 90)))
	assert.Equal(t, "191", eval(t, "local a = 1 return #(a"+strings.Repeat("..a", 190)+")"))
}

func TestLimits(t *testing.T) {
	_, err := compiler.Compile("f(1"+strings.Repeat(",1", 300)+")", "=case")
	assert.EqualError(t, err, "case:1: function or expression needs too many registers")
	_, err = compiler.Compile(repeated(150, "local a$ ")+"function f() "+repeated(150, "local b$ ")+
		"\nreturn function() return 0"+repeated(150, "+a$+b$")+" end end", "=case")
	assert.EqualError(t, err, "case:2: too many upvalues (limit is 255) in function at line 2")
}

func TestTreeStaysWithItsFunctions(t *testing.T) {
	chunk, err := syntax.Parse("return function(a) return a end", "=case")
	require.NoError(t, err)
	proto, err := compiler.CompileTree(chunk)
	require.NoError(t, err)
	assert.Equal(t, "function(a) return a end", chunk.Text(proto.Children[0].Origin.(*syntax.Function)))
	assert.Nil(t, compile(t, chunk.Source).Origin)
}

func TestDumpKeepsEveryKindOfConstant(t *testing.T) {
	proto := compile(t, `local function f(x, ...) local _ <close> = nil for i = x, 1 do x = x + i end return { v = x }, ... end
		local t, flag = f(0.5, true)
		return t.v + 0.25, flag == true, t.w == nil, "a\0" .. #"\xff", 1 << 62 | t.v, 1 / -0.0`)
	for _, strip := range []bool{false, true} {
		loaded, err := compiler.Undump(compiler.Dump(proto, strip))
		require.NoError(t, err)
		assert.Equal(t, "1.25 true true a\x001 4611686018427387905 -inf", call(t, loaded))
	}
}

func TestStrippingDropsNamesAndLines(t *testing.T) {
	proto := compile(t, "local hp\nreturn hp.max")
	for strip, want := range map[bool]string{
		false: "case:2: attempt to index a nil value (local 'hp')",
		true:  "?:-1: attempt to index a nil value",
	} {
		loaded, err := compiler.Undump(compiler.Dump(proto, strip))
		require.NoError(t, err)
		assert.Equal(t, want, call(t, loaded))
	}
}

func TestDamagedDumpsAreRefused(t *testing.T) {
	dump := compiler.Dump(compile(t, "return 1 + x"), false)
	require.True(t, strings.HasPrefix(dump, "\x1bLua"))
	for i := range len(dump) {
		_, err := compiler.Undump(dump[:i])
		assert.ErrorContains(t, err, "truncated")
		_, err = compiler.Undump(dump[:i] + string([]byte{dump[i] ^ 1}) + dump[i+1:])
		assert.ErrorContains(t, err, "bad binary format")
	}
	_, err := compiler.Undump("\x1bLuaT\x00\x19\x93\r\n\x1a\n")
	assert.ErrorContains(t, err, "load the source instead of luac output")
}

func BenchmarkDataFile(b *testing.B) {
	for _, megabytes := range []int{1, 10} {
		source := "return {" + repeated(megabytes*12_500, "[$] = { id = $, name = 'item$', price = $.5, drops = { 1, $ } },\n") + "}"
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			b.SetBytes(int64(len(source)))
			b.ReportAllocs()
			for b.Loop() {
				eval(b, source)
			}
		})
	}
}

// Whatever parses must compile, or be refused for a limit.
func FuzzCompile(f *testing.F) {
	f.Add("local a <const>, b <close> = 1 ::x:: for k, v in f(...) do if k then goto x end return a & v, ... end")
	f.Add("repeat local t = { x = #t + 1, g() } t[a], a.b = function() return t end until t // 2 or not (a < b)")
	f.Fuzz(func(t *testing.T, source string) {
		if _, err := compiler.Compile(source, "=fuzz"); err != nil {
			require.IsType(t, &syntax.Error{}, err)
		}
	})
}
