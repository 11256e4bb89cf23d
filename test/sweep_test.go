package test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestALargeServiceIsSweptWhileItRuns(t *testing.T) {
	t.Parallel()
	got := succeed(t, project(t, files{"main.lua": `
		local skynet = require "skynet"
		skynet.memlimit(32 << 20)
		skynet.start(function()
			local world, seen, finalized = {}, setmetatable({}, { __mode = "k" }), 0
			local mortal = { __gc = function() finalized = finalized + 1 end }
			for i = 1, 20000 do
				world[100000 + i] = setmetatable({ id = i, pos = { x = i, y = i } }, i % 100 == 0 and mortal or nil)
				seen[world[100000 + i]] = true
			end
			for i = 1, 10000 do world[100000 + i] = nil end
			local function left()
				local count = 0
				for _ in pairs(seen) do count = count + 1 end
				return count
			end
			repeat
				for i = 10001, 20000, 2 do
					world[100000 + i], world[100001 + i] = world[100001 + i], world[100000 + i]
					local _ = ("x"):rep(1000)
				end
				skynet.yield()
			until left() <= 10000
			print(left(), finalized)
			print(pcall(function()
				for i = 1, 1e7 do world[-i] = { i, { i } } end
			end))
			os.exit(0)
		end)`}), "main.lua")
	assert.Regexp(t, `^10000\t100\nfalse\t.*not enough memory: main holds [3-5]\d\.`, got.stdout)
}
