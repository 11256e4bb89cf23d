-- Collects what a test file declares with describe and it.

---@class luanet.Block
---@field name string? of it and the blocks around it
---@field chain luanet.Block[] from the outermost to itself
---@field setup function[]
---@field teardown function[]
---@field before_each function[]
---@field after_each function[]

---@class luanet.Test
---@field name string
---@field line integer
---@field body function? nil if it is pending
---@field chain luanet.Block[]

---@class luanet.Suite
---@field tests luanet.Test[]
---@field closed boolean? true once the tests have begun to run
---@field finally function[] for the running test
local suite = { tests = {}, finally = {} }

---What a running test raises to say that it is pending.
suite.PENDING = {}

---@param parent luanet.Block?
---@param name string?
---@return luanet.Block
local function new_block(parent, name)
	local chain = { table.unpack(parent and parent.chain or {}) }
	chain[#chain + 1] = { name = name, chain = chain, setup = {}, teardown = {}, before_each = {}, after_each = {} }
	return chain[#chain]
end

local current = new_block()

---@param name any
---@return string
local function full_name(name) return (current.name and current.name .. " " or "") .. tostring(name) end

---@param word string
---@param body any
local function check_declaration(word, body)
	if suite.closed then error(word .. " cannot be called inside a test", 3) end
	if type(body) ~= "function" then error(("%s takes a function; got %s"):format(word, type(body)), 3) end
end

---@param name any
---@param body function?
local function add_test(name, body)
	local caller = debug.getinfo(3, "l")
	table.insert(suite.tests, { name = full_name(name), line = caller and caller.currentline or 0, body = body, chain = current.chain })
end

---@type table<string, any>
local globals = { assert = require "luanet.assert" }

---@param name string
---@param declare function
function globals.describe(name, declare)
	check_declaration("describe", declare)
	local outer = current
	current = new_block(outer, full_name(name))
	declare()
	current = outer
end

---@param name string
---@param body function? without one the test is pending
function globals.it(name, body)
	check_declaration("it", body or print)
	add_test(name, body)
end

---@param name string?
function globals.pending(name)
	if suite.closed then error(suite.PENDING) end
	add_test(name, nil)
end

---@param cleanup function runs when the running test has ended, however it did
function globals.finally(cleanup) table.insert(suite.finally, cleanup) end

for _, word in ipairs { "setup", "teardown", "before_each", "after_each" } do
	globals[word] = function(hook)
		check_declaration(word, hook)
		table.insert(current[word], hook)
	end
end
globals.context, globals.lazy_setup, globals.lazy_teardown = globals.describe, globals.setup, globals.teardown

for name, value in pairs(globals) do rawset(_G, name, value) end

return suite
