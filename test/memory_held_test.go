//go:build unix

package test

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// inRunners is a script that runs each source in a service of its own, and prints how that went.
func inRunners(sources ...string) string {
	return `for _, source in ipairs { [[` + strings.Join(sources, "]], [[") + `]] } do
		local runner = skynet.newservice "runner"
		print(pcall(skynet.call, runner, "lua", source))
		skynet.kill(runner)
	end`
}

func eachEndsWith(t *testing.T, settings, pattern string, sources ...string) {
	t.Helper()
	got := lines(succeed(t, faultProject(t, settings, inRunners(sources...)), "main.lua").stdout)
	require.Len(t, got, len(sources), got)
	for i, source := range sources {
		assert.Regexp(t, pattern, got[i], source)
	}
}

// keeping is a source that keeps 2,000 results of about 10 KB, with nothing else that grows.
func keeping(setup, expression string) string {
	return `local text, kept = ("x"):rep(10000), {} ` + setup + ` for i = 1, 2000 do kept[i] = ` + expression + ` end collectgarbage()`
}

func TestTheMemoryLimitCountsUserdataAndCode(t *testing.T) {
	t.Parallel()
	eachEndsWith(t, "memory_limit = '4MB'", `^false\t.*not enough memory: runner holds [4-8]\.`,
		keeping(`local source = "return {" .. ("{a=1,b='x'},"):rep(200) .. "}"`, `load(source, "=short")`),
		keeping(``, `load("return function() end --" .. text .. i)()`),
		keeping(`io.open("big.lua", "w"):write("return {", ("{a=1,b='x'},"):rep(200), "}"):close() require("skynet.codecache").mode "OFF"`, `loadfile "big.lua"`),
		keeping(``, `require("bson").encode { a = text }`),
		keeping(``, `require("skynet.stm").new(skynet.pack(text))`),
		keeping(`local buffer = require("pb.buffer").new()`, `buffer:pack("s", text)`),
		keeping(``, `skynet.pack(text)`),
		keeping(`local bson = require "bson"`, `bson.to_lightuserdata(bson.encode { a = text })`),
		keeping(`local compiled = require("sprotoparser").parse(".T { " .. ("f"):rep(9000) .. " 0 : integer }")`, `require("sproto.core").newproto(compiled)`),
		keeping(``, `require("pb.slice").new(text)`),
		keeping(``, `require("lpeg").P(text .. i)`),
		keeping(`local driver = require "skynet.socketdriver"
			local function filled(text) local buffer = driver.buffer() driver.push(buffer, {}, driver.str2p(text)) return buffer end`, `filled(text .. i)`),
	)
}

func TestOneCallCannotBuildFarBeyondTheMemoryLimit(t *testing.T) {
	t.Parallel()
	// Each list is one small table many times over, until it is decoded.
	const list = `local list, item = {}, { a = true } for i = 1, 50000 do list[i] = item end `
	eachEndsWith(t, "memory_limit = '4MB'", `^false\t.*not enough memory: runner needs 4\.\d+ M for one result`,
		`require("cjson").decode("[" .. ("{},"):rep(300000) .. "0]")`,
		list+`skynet.unpack(skynet.pack(list))`,
		list+`require("bson").encode({ list = list }):decode()`,
		list+`local dump = require "skynet.datasheet.dump" dump.undump(dump.dump(list))`,
		list+`local schema = require("sproto").parse ".Item { a 0 : boolean } .List { items 0 : *Item }"
			schema:decode("List", schema:encode("List", { items = list }))`,
		`require("protoc"):load "syntax = 'proto3'; message Item { bool a = 1; } message List { repeated Item items = 1; }"
			require("pb").decode("List", ("\10\0"):rep(300000))`,
	)
	eachEndsWith(t, "memory_limit = '4MB'", `^false\t.*not enough memory: runner (needs [\d.]+ M for one result|holds [4-8]\.)`,
		`return #("x"):rep(1e9)`,
		`local s = ("x"):rep(1e6) return #(s .. s .. s .. s .. s .. s .. s .. s .. s .. s)`,
		`local s = ("x"):rep(1e4) return #s:gsub(".", s)`,
		`local s = ("x"):rep(1e6) return #table.concat { s, s, s, s, s, s, s, s, s, s }`,
		`return #string.pack("c900000000", "")`,
		`return #io.open("/dev/zero"):read "a"`,
		`return #io.open("/dev/zero"):read "l"`,
		`local lpeg = require "lpeg" return #lpeg.Ct(lpeg.Ct(1) ^ 0):match(("x"):rep(1e6))`,
	)
}

func TestResultsThatFitTheMemoryLimitAreBuilt(t *testing.T) {
	t.Parallel()
	eachEndsWith(t, "memory_limit = '8MB'", `^true\ttrue$`,
		`for _ = 1, 5 do assert(#require("cjson").decode("[" .. ("{},"):rep(40000) .. "0]") == 40001) end return true`,
		`local s = ("ab"):rep(2e5, "-") return s .. 12 .. s == table.concat { s, 12, s } and #s == 599999 and s:sub(-5) == "ab-ab"`,
		`local s = ("ab"):rep(3e5) return ("%s|%s"):format(s, s):gsub("|", "") == s:rep(2) and s:upper():lower() == s`,
		`local s = ("ab"):rep(3e5) return string.unpack("s4", string.pack("s4", s)) == s and skynet.unpack(skynet.pack(s, 1)) == s`,
		`local s, f = ("abc"):rep(3e5), io.tmpfile() f:write(s) f:seek "set" return f:read(400000) .. f:read "a" == s`,
	)
}

func TestNothingIsHeldByAccident(t *testing.T) {
	t.Parallel()
	// Each would keep over 150 MB.
	for name, script := range map[string]string{
		"remainder": `for i = 1, 3000 do
			local buffer = ("x"):rep(65536) .. i
			while #buffer > 100 do buffer = buffer:sub(#buffer // 4) end
			kept[i] = buffer
		end`,
		"capture":        `for i = 1, 3000 do kept[i] = require("lpeg").C(9):match(("x"):rep(65536) .. i) end`,
		"message's head": `for i = 1, 3000 do kept[i] = skynet.tostring(skynet.pack(("x"):rep(65536)), 9) end`,
		"packed pointer": `for _ = 1, 20000 do skynet.pack(skynet.pack(("x"):rep(10000))) end`,
		"stm reader": `local stm = require "skynet.stm"
			local writer = stm.new ""
			for i = 1, 3000 do
				writer(("x"):rep(65536))
				kept[i] = stm.newcopy(stm.copy(writer))
				kept[i](function() end)
			end`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			folder := project(t, files{"main.lua": preamble + "kept = {} " + script})
			got := startCommand(t, command(folder, "GOGC=50", "GODEBUG=gctrace=1")).wait()
			require.Zero(t, got.status, got.stderr)
			// Go's trace gives the heap before and after each collection, and then what was live.
			collections := regexp.MustCompile(`->(\d+) MB`).FindAllStringSubmatch(got.stderr, -1)
			require.NotEmpty(t, collections)
			live, err := strconv.Atoi(collections[len(collections)-1][1])
			require.NoError(t, err)
			assert.Less(t, live, 90)
		})
	}
}

func TestPackedPointersLastAsLongAsTheirBytes(t *testing.T) {
	t.Parallel()
	folder := project(t, files{"main.lua": preamble + `
		local function churn() for _ = 1, 150 do skynet.pack(skynet.pack(("x"):rep(1e6))) end end
		local function open(bytes) return pcall(skynet.unpack, skynet.unpack(bytes)) end
		local function copy(value) return ("head" .. skynet.packstring(skynet.pack(value))):sub(5) end
		local kept, old = skynet.packstring(skynet.pack "kept"), copy "old"
		churn()
		local recent = copy "recent"
		for _ = 1, 50 do local _ = ("x"):rep(1e6) end
		print(open(kept))
		print(open(recent))
		print(open(old))
		churn()
		print(open(kept))`})
	got := startCommand(t, command(folder, "GOGC=50")).wait()
	assert.Regexp(t, `^true\tkept\ntrue\trecent\nfalse\t.*the message is gone.*\ntrue\tkept\n$`, got.stdout, got.stderr)
}

func TestAKilledServiceLeavesNoWaitBehind(t *testing.T) {
	t.Parallel()
	got := succeed(t, faultProject(t, "", `skynet.start(function()
		local datacenter = require "skynet.datacenter"
		local function kilobytes(name)
			skynet.call(name, "debug", "GC")
			return skynet.call(name, "debug", "MEM")
		end
		skynet.fork(function() print(datacenter.wait("zone", 1, "boss")) end)
		skynet.fork(function() print(skynet.queryservice "runner" > 0) end)
		skynet.yield()
		local before = { DATACENTER = kilobytes "DATACENTER", [".service"] = kilobytes ".service" }
		local runner = skynet.newservice "runner"
		skynet.call(runner, "lua", [[
			for i = 1, 500 do
				skynet.fork(require("skynet.datacenter").wait, "zone", i, "boss", ("x"):rep(1000) .. i)
				skynet.fork(skynet.queryservice, "absent" .. i)
			end
			skynet.fork(require("skynet.datacenter").wait, "zone", 1, "boss")
			skynet.fork(skynet.queryservice, "runner")
			skynet.yield()]])
		for name, size in pairs(before) do assert(kilobytes(name) > size + 500) end
		skynet.kill(runner)
		for name, size in pairs(before) do
			for _ = 1, 100 do
				if kilobytes(name) > size + 150 then skynet.sleep(10) end
			end
			assert(kilobytes(name) <= size + 150)
		end
		for name, state in pairs(skynet.call(".service", "lua", "LIST")) do print(name, state) end
		datacenter.set("zone", 1, "boss", "dragon")
		skynet.uniqueservice "runner"
		skynet.abort()
	end)`), "main.lua")
	assert.Equal(t, "runner\tQuerying, 1 waiting\ndragon\ntrue\n", got.stdout)
}
