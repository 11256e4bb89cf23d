package stdlib

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/compiler"
	"luanet/luabind/internal/lua/vm"
	"luanet/test/installed"
)

// A testHost interrupts the next poll or wait once Lua has called arm().
type testHost struct{ armed bool }

var errInterrupted = &vm.Error{Value: lua.LString("interrupted"), Fatal: true}

func (h *testHost) Now() time.Time { return time.Unix(1709210096, 0) }

func (h *testHost) Poll(L *lua.LState) {
	if h.armed && vm.CurrentFrame(L).Fn.IsG {
		h.armed = false
		panic(errInterrupted)
	}
}

func (h *testHost) Block(_ *lua.LState, work func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	if !h.armed {
		work(ctx)
		return
	}
	h.armed = false
	cancel()
	work(ctx)
	panic(errInterrupted)
}

func newRuntime(t testing.TB, options *Options) *vm.Runtime {
	host, pool := &testHost{}, &vm.Pool{}
	rt := vm.NewRuntime(host, pool)
	t.Cleanup(func() {
		rt.Close()
		require.NoError(t, pool.Close())
	})
	Open(rt, options)
	vm.SetString(rt.Globals, "arm", vm.Function("arm", func(*lua.LState) int {
		host.armed = true
		return 0
	}))
	return rt
}

// run returns the chunk's results joined by spaces, or its error.
func run(t testing.TB, rt *vm.Runtime, source string, args ...lua.LValue) string {
	proto, err := compiler.Compile(source, "=test")
	require.NoError(t, err)
	var results []string
	raised := rt.Do(func(L *lua.LState) {
		L.Push(proto.Instantiate(rt.Globals))
		vm.Call(L, vm.Return(L, args...), lua.MultRet)
		for i := range L.GetTop() {
			results = append(results, vm.Display(L, L.Get(i+1)))
		}
	})
	if raised != nil {
		return raised.Error()
	}
	return strings.Join(results, " ")
}

func TestAgreesWithLua(t *testing.T) {
	reference := installed.Program(t, "lua5.4")
	const script, seed, rounds = "testdata/compare.lua", "1", "400"
	expected, err := exec.Command(reference, script, seed, rounds).Output()
	require.NoError(t, err)
	var printed strings.Builder
	require.Empty(t, run(t, newRuntime(t, &Options{Stdout: &printed}), `assert(loadfile((...)))(select(2, ...))`,
		lua.LString(script), lua.LString(seed), lua.LString(rounds)))
	lines := strings.Split(printed.String(), "\n")
	require.Len(t, lines, strings.Count(string(expected), "\n")+1)
	for i, line := range strings.Split(string(expected), "\n") {
		require.Equal(t, line, lines[i])
	}
}

func TestLongCallsCanBeInterrupted(t *testing.T) {
	rt := newRuntime(t, &Options{})
	run(t, rt, `long = {} for i = 1, 10000 do long[i] = i * 37 % 1000 end text = ("a"):rep(20000)`)
	for _, call := range []string{
		`string.find, text, ("a*"):rep(30) .. "b"`, `string.gsub, text, "", ""`, `string.rep, "ab", 1 << 22`,
		`string.format, "%q", text`, `string.packsize, text:gsub("a", "x")`, `table.sort, long`, `table.concat, long`,
		`table.unpack, long`, `table.move, {}, 1, math.maxinteger, 0`, `utf8.len, text`, `load, os.time`,
		`string.gsub, "a", "a", (text:gsub("a", "%%1"))`, `string.format, text:gsub("a", "%%%%")`, `string.upper, text`,
		`table.insert, setmetatable({}, { __len = function() return 1 << 50 end }), 1, 0`,
	} {
		assert.Equal(t, "interrupted", run(t, rt, `local call = { `+call+` } arm() return pcall(table.unpack(call))`), call)
	}
}

func TestClosesNestOnlySoDeep(t *testing.T) {
	assert.Contains(t, run(t, newRuntime(t, &Options{}), `
		local depth = 0
		local function closeAnother()
			depth = depth + 1
			local co = coroutine.create(function()
				local _ <close> = depth < 1000 and setmetatable({}, { __close = closeAnother })
				coroutine.yield()
			end)
			coroutine.resume(co)
			assert(coroutine.close(co))
		end
		closeAnother()`), "C stack overflow")
}

func TestFinalizerIsNamedAsAMetamethod(t *testing.T) {
	assert.Equal(t, "metamethod __gc", run(t, newRuntime(t, &Options{}), `
		local info
		setmetatable({}, { __gc = function() info = debug.getinfo(1, "n") end })
		collectgarbage()
		return info.namewhat, info.name`))
}

func TestPaddedStringMayNotHoldAZero(t *testing.T) {
	rt := newRuntime(t, &Options{})
	assert.Equal(t, "test:1: bad argument #2 to 'format' (string contains zeros)", run(t, rt, `local _ = string.format("%5s", "\0")`))
	assert.Equal(t, "\x00", run(t, rt, `return string.format("%s", "\0")`))
}

func TestSortByANumberGivesWhatCallingTheOrderGives(t *testing.T) {
	assert.Equal(t, "true", run(t, newRuntime(t, &Options{}), `
		for length = 2, 150 do
			local quick, called = {}, {}
			for i = 1, length do quick[i] = { key = i * 7919 % 23 - 11.5 } called[i] = quick[i] end
			table.sort(quick, function(a, b) return a.key > b.key end)
			table.sort(called, function(a, b) return not (a.key <= b.key) end)
			for i = 1, length do assert(quick[i] == called[i]) end
		end
		return true`))
}

func TestInterruptKillsTheChild(t *testing.T) {
	rt := newRuntime(t, &Options{})
	assert.Equal(t, "interrupted", run(t, rt, `arm() os.execute "exec sleep 600"`))
	for _, use := range []string{`"r") arm() pipe:read()`, `"r") arm() pipe:close()`, `"w") local s = ("x"):rep(1e6) arm() pipe:write(s)`} {
		assert.Equal(t, "interrupted", run(t, rt, `pipe = io.popen("exec sleep 600", `+use))
		assert.Equal(t, "closed file", run(t, rt, `return io.type(pipe)`))
		pipe, _ := vm.ToObject[*file](vm.GetString(rt.Globals, "pipe"))
		select {
		case <-pipe.child.ended:
		case <-time.After(time.Minute):
			require.Fail(t, "the child lives on", use)
		}
	}
}

func TestServicesShareStandardInputByLines(t *testing.T) {
	source, typed := io.Pipe()
	options := &Options{Stdin: source}
	first, second := newRuntime(t, options), newRuntime(t, options)
	assert.Equal(t, "interrupted", run(t, first, `arm() return io.read()`))
	go func() {
		_, err := io.WriteString(typed, "one\ntwo\n3 rest\nreturn 4")
		typed.CloseWithError(err)
	}()
	assert.Equal(t, "one", run(t, first, `return io.read()`))
	assert.Equal(t, "two", run(t, second, `return io.read()`))
	assert.Equal(t, "3  rest", run(t, first, `return io.read("n", "l")`))
	assert.Equal(t, "4 nil", run(t, second, `return dofile(), io.read()`))
}

type writes []string

func (w *writes) Write(text []byte) (int, error) {
	*w = append(*w, string(text))
	return len(text), nil
}

func TestEachCallIsOneWrite(t *testing.T) {
	var stdout, stderr writes
	run(t, newRuntime(t, &Options{Stdout: &stdout, Stderr: &stderr}),
		`print(1, nil, "x") io.write("a", 2.5, "\n") warn "unseen" warn "@on" warn("se", "en") warn "@off" warn "unseen"`)
	assert.Equal(t, writes{"1\tnil\tx\n", "a2.5\n"}, stdout)
	assert.Equal(t, writes{"Lua warning: seen\n"}, stderr)
}

func TestExitFlushesTheFilesOfAllServices(t *testing.T) {
	path, status := filepath.Join(t.TempDir(), "log"), 0
	options := &Options{Exit: func(_ *lua.LState, given int) { status = given }}
	run(t, newRuntime(t, options), `log = io.open(..., "w"):write "kept"`, lua.LString(path))
	run(t, newRuntime(t, options), `os.exit(false)`)
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "kept", string(content))
	assert.Equal(t, 1, status)
}

func TestOptionsReachLua(t *testing.T) {
	var loads atomic.Int32
	rt := newRuntime(t, &Options{
		Path: "a/?.lua", Seed: func() uint64 { return 42 },
		LoadFile: func(_ *lua.LState, path string) (*vm.Proto, error) {
			loads.Add(1)
			return compiler.Compile("return 'cached'", "@"+path)
		},
		Searcher: func(L *lua.LState) int { return push(L, vm.GetString(vm.RuntimeOf(L).Globals, "dofile")) },
	})
	assert.Equal(t, "a/?.lua cached cached", run(t, rt, `return package.path, loadfile "x" (), (require "y")`))
	assert.EqualValues(t, 2, loads.Load())
	assert.Equal(t, "true", run(t, rt, `local first = math.random(0) math.randomseed(42) return first == math.random(0)`))
	assert.Equal(t, "1709210096 2024-02-29", run(t, rt, `return os.time(), os.date "!%F"`))
}

func TestViewsReadLikeTablesAndRefuseWrites(t *testing.T) {
	rt := newRuntime(t, &Options{})
	items := make([]lua.LValue, 100)
	for i := range items {
		items[i] = vm.Integer(int64(100 - i))
	}
	view := vm.NewList(items)
	vm.Freeze(view)
	for _, change := range []string{
		`table.sort(t)`, `table.insert(t, 1, 0)`, `table.insert(t, 0)`, `table.remove(t, 1)`, `table.move(t, 1, 2, 2)`,
		`rawset(t, 1, 0)`, `setmetatable(t, {})`, `debug.setmetatable(t, {})`,
	} {
		assert.Equal(t, "attempt to change a shared table", run(t, rt, `local t = ... `+change, view), change)
	}
	assert.Equal(t, "10100 100 nil 100,99 1 2 1", run(t, rt, `
		local t, sum = ..., 0
		for _, n in ipairs(t) do sum = sum + n end
		for _, n in pairs(t) do sum = sum + n end
		return sum, rawlen(t), getmetatable(t), table.concat(t, ",", 1, 2), table.move(t, 1, 100, 1, {})[100], table.unpack(t, 99)`, view))
}

// Each chunk is the first use of a library that has not been built yet.
func TestLazyLibrariesAreOrdinaryTables(t *testing.T) {
	options := &Options{}
	for source, expected := range map[string]string{
		`return rawget(utf8, "len") ~= nil`:                                   "true",
		`local n = 0 for _ in pairs(utf8) do n = n + 1 end return n`:          "6",
		`return getmetatable(os), #os`:                                        "nil 0",
		`string.shout = string.upper return ("a"):shout()`:                    "A",
		`os.exit = nil return os.exit, type(os.time)`:                         "nil function",
		`rawset(math, "pi", 3) return math.pi, math.abs(-1)`:                  "3 1",
		`setmetatable(io, { __index = { x = 1 } }) return io.x, io.type(nil)`: "1 nil",
		`table[nil] = 1`: "test:1: table index is nil",
		`collectgarbage() return package.loaded.io.stdout == io.output()`: "true",
	} {
		assert.Equal(t, expected, run(t, newRuntime(t, options), source), source)
	}
	assert.Equal(t, "nil function", run(t, newRuntime(t, options), `return string.shout, type(os.exit)`))
}

func BenchmarkOpen(b *testing.B) {
	options, pool := &Options{}, &vm.Pool{}
	b.ReportAllocs()
	b.Run("untouched", func(b *testing.B) {
		for b.Loop() {
			Open(vm.NewRuntime(nil, pool), options)
		}
	})
	b.Run("all libraries used", func(b *testing.B) {
		for b.Loop() {
			rt := vm.NewRuntime(nil, pool)
			Open(rt, options)
			vm.ForEach(Loaded(rt), func(_, library lua.LValue) { vm.RawLen(library.(*lua.LTable)) })
		}
	})
}

func BenchmarkCalls(b *testing.B) {
	for _, statement := range []string{
		`local _ = type(i)`, `local _ = select("#", i, i)`, `local _ = math.floor(i / 3)`, `local _ = math.random(100)`,
		`for _ in ipairs(list) do end`, `for _ in pairs(record) do end`, `table.insert(list, i) table.remove(list)`,
		`table.sort(list, less)`, `local _ = table.concat(list, ",")`, `local _ = ("%d:%s"):format(i, text)`,
		`local _ = text:sub(3, 3), text:byte(3)`, `local _ = text:find("%d+")`, `local _ = text:gsub("%s+", "_")`, `pcall(type, i)`,
	} {
		b.Run(statement, func(b *testing.B) {
			b.ReportAllocs()
			require.Empty(b, run(b, newRuntime(b, &Options{}), `
				local list, record, text = { 1, 2, 3, 4, 5, 6, 7, 8 }, { a = 1, b = 2, c = 3, d = 4 }, "move north 12"
				local function less(a, b) return a < b end
				for i = 1, ... do `+statement+` end`, vm.Integer(int64(b.N))))
		})
	}
}
