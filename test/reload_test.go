package test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const shopService = `local skynet = require "skynet"
local TAX, gold = 5, 100
local CMD = {}
function CMD.trade() gold = gold + 1 end
function CMD.hold()
	skynet.wait()
end
function CMD.show() return "v1" end
skynet.start(function()
	skynet.dispatch("lua", function(_, _, command) skynet.retpack(CMD[command]()) end)
end)
`

func TestReloadReportsEverything(t *testing.T) {
	edited := strings.NewReplacer("5, 100", "6, 200", "skynet.wait()", "skynet.wait(CMD)",
		"function CMD.show", "print(\"hello\")\nfunction CMD.shown", "skynet.dispatch", "gold = 0 skynet.dispatch").Replace(shopService)
	got := succeed(t, project(t, files{"shop.lua": shopService, "edited.txt": edited, "main.lua": `
		local skynet, luanet = require "skynet.manager", require "luanet"
		local first, second = skynet.newservice "shop", skynet.newservice "shop"
		skynet.call(first, "lua", "trade")
		skynet.send(second, "lua", "hold")
		os.rename("edited.txt", "shop.lua")
		print(luanet.reload("shop", { dry_run = true }), luanet.reload "shop")
		skynet.abort()`}), "main.lua")
	assert.Equal(t, "2\t2\n", got.stdout)
	assert.Contains(t, got.stderr, "reload shop.lua, dry run: 2 services would take the change")
	assert.Contains(t, got.stderr, "reload shop.lua: 2 services took the change")
	for _, line := range []string{
		"changed: shop.lua:2: TAX", "changed: shop.lua:5: function CMD.hold", "added: shop.lua:9: CMD.shown", "removed: CMD.show",
		"kept, since the program has changed it: shop.lua:2: gold (1 service)",
		"needs a restart: shop.lua:8: `print(\"hello\")` is new or edited, and was not run",
		"needs a restart: shop.lua:10: the function given to skynet.start was edited",
		"still runs old code: shop.lua:6 (1 task)",
	} {
		assert.Equal(t, 2, strings.Count(got.stderr, line), "%s\nin:\n%s", line, got.stderr)
	}
}

func TestWatchReloadsHoweverAFileIsSaved(t *testing.T) {
	folder := project(t, files{"service/shop.lua": shopService, "main.lua": `
		local skynet = require "skynet"
		skynet.start(function()
			local shop, last = skynet.newservice "shop"
			require("luanet").every(1, function()
				local shown = "main1\t" .. skynet.call(shop, "lua", "show")
				if shown ~= last then print(shown) end
				last = shown
			end)
		end)`})
	node, path := start(t, folder, "--watch", "main.lua"), filepath.Join(folder, "service", "shop.lua")
	version := func(name string) string { return strings.Replace(shopService, "v1", name, 1) }
	node.await(`main1\tv1`)

	files{"service/shop.lua": version("in place")}.writeTo(t, folder)
	node.await(`main1\tin place`)

	files{"service/.shop.tmp": "\xef\xbb\xbf" + strings.ReplaceAll(version("renamed"), "\n", "\r\n")}.writeTo(t, folder)
	require.NoError(t, os.Rename(filepath.Join(folder, "service", ".shop.tmp"), path))
	node.await(`main1\trenamed`)

	files{"service/shop.lua": "local = 1"}.writeTo(t, folder)
	node.await(`changed nothing: service/shop.lua:1:`)

	script, err := os.ReadFile(filepath.Join(folder, "main.lua"))
	require.NoError(t, err)
	files{"main.lua": strings.Replace(string(script), "main1", "main2", 1)}.writeTo(t, folder)
	node.await(`(?s)changed nothing.*changed nothing`) // the broken file holds back the other

	file, err := os.Create(path)
	require.NoError(t, err)
	for line := range strings.Lines(version("in pieces")) {
		_, err = file.WriteString(line)
		require.NoError(t, err)
	}
	require.NoError(t, file.Close())
	node.await(`main2\tin pieces`)
}

func TestServicesLaunchedDuringAReloadTakeIt(t *testing.T) {
	got := succeed(t, project(t, files{"shop.lua": shopService, "main.lua": `
		local skynet, luanet = require "skynet", require "luanet"
		local shops, launching = { skynet.newservice "shop" }, true
		skynet.fork(function()
			while launching and #shops < 2000 do shops[#shops + 1] = skynet.newservice "shop" end
		end)
		local source = io.open("shop.lua"):read "a"
		for version = 2, 10 do
			io.open("shop.lua", "w"):write((source:gsub("v1", "v" .. version))):close()
			assert(luanet.reload "shop")
		end
		launching = false
		for _, shop in ipairs(shops) do
			while skynet.call(shop, "lua", "show") ~= "v10" do skynet.sleep(1) end
		end
		print "all"`}), "main.lua")
	assert.Equal(t, "all\n", got.stdout)
}
