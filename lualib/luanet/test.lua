-- Runs one test file. luanet.tester, in Go, keeps the results and watches for faults, stuck tests and timeouts.
local core = require "luanet.core"
local skynet = require "skynet.manager"
local suite = require "luanet.suite"
local tester = require "luanet.tester"

local M = {}

---@type table<string, table<string, function>>
local mocks = {}

---What undoes each change that was made to the node, oldest first.
---@type fun()[]
local undoings = {}

---@param node string? nil for this one
---@param name string|integer
---@param handlers table<string, function>
function M.mock(node, name, handlers)
	local key = node and ("%s on node %s"):format(name, node) or tostring(name)
	local known = mocks[key]
	mocks[key] = handlers
	if known then return end
	if not node and key:sub(1, 1) ~= "." then
		tester.mock(key, true)
		table.insert(undoings, function() tester.mock(key, false) end)
		return
	end
	local stand_in = assert(core.launch("luanet_mock", key))
	table.insert(undoings, function() core.kill(stand_in) end)
	table.insert(undoings, node and tester.take_remote(node, name, stand_in) or tester.take_name(key, stand_in))
end

---@param seconds number
function M.set_time(seconds) table.insert(undoings, tester.set_date(math.floor(seconds * 100 + 0.5))) end

require("skynet.debug").reg_debugcmd("MOCK", function(name, command, ...)
	local handler = mocks[name] and mocks[name][command]
	if not handler then error(("the mock of %s has no command '%s'"):format(name, command), 0) end
	skynet.retpack(handler(...))
end)

---Adds the lines of the project's own code to what a step raised.
---@param raised any
---@return any
local function explain(raised)
	if raised == suite.PENDING then return raised end
	local text, places = tostring(raised), {}
	for place in debug.traceback():gmatch("\n\t([^\n]-:%d+):") do
		if not place:find("^luanet:") and not text:find(place .. ":", 1, true) then places[#places + 1] = place end
	end
	if #places > 0 and not text:find("^[^\n]-:%d+:") then text = table.remove(places, 1) .. ": " .. text end
	return #places == 0 and text or text .. "\nat " .. table.concat(places, "\nat ")
end

---@type thread?
local running_step

---Runs action as a task of its own, which can be ended if it is stuck or out of time.
---@param action function
---@return boolean # whether it returned
local function step(action)
	local returned, ended = false, false
	local signal = setmetatable({}, { __close = function(self) ended = skynet.wakeup(self) or true end })
	running_step = skynet.fork(function()
		local _ <close> = signal
		local ok, problem = xpcall(action, explain)
		returned = ok
		if problem == suite.PENDING then tester.pending() elseif not ok then tester.fail(problem) end
	end)
	while not ended do tester.wait(signal) end
	running_step = nil
	return returned
end

---@param actions function[]
---@return boolean # whether all returned; it stops at one that does not
local function steps(actions)
	for _, action in ipairs(actions) do
		if not step(action) then return false end
	end
	return true
end

---Notes what there is now, and returns a function that ends all that came after.
---@return fun()
local function checkpoint()
	local restore_entities, restore_shared, earlier_changes = tester.keep_entities(), tester.keep_shared(), #undoings
	-- A project's own datacenterd has no such command.
	local has_tree, tree = pcall(skynet.call, "DATACENTER", "lua", "TREE")
	local services, earlier_mocks, had_tasks = tester.services(), {}, skynet.task() > 0
	for name, handlers in pairs(mocks) do earlier_mocks[name] = handlers end
	return function()
		mocks = earlier_mocks
		-- A timer that sets the next one makes new tasks, so where some were there before, none can be told apart.
		if not had_tasks then
			for _, thread in ipairs(tester.tasks()) do skynet.killthread(thread) end
		end
		tester.kill_others(services)
		while #undoings > earlier_changes do table.remove(undoings)() end
		restore_entities()
		restore_shared()
		if has_tree then skynet.call("DATACENTER", "lua", "TREE", tree) end
		skynet.call(".service", "lua", "FORGET_ENDED")
		local provider = skynet.call(".service", "lua", "LIST").service_provider
		if provider then skynet.call(provider, "lua", "forget_ended") end
		tester.settle()
	end
end

---The blocks whose setup has run, from the outermost in.
---@type { block: luanet.Block, restore: fun(), ready: boolean }[]
local entered = {}

---@param chain luanet.Block[]
---@return boolean # whether each setup has succeeded
local function enter(chain)
	for depth, block in ipairs(chain) do
		if not entered[depth] then
			entered[depth] = { block = block, restore = #block.setup > 0 and checkpoint() or function() end, ready = false }
			entered[depth].ready = steps(block.setup)
		elseif not entered[depth].ready then
			tester.fail("the setup of its describe block failed")
		end
		if not entered[depth].ready then return false end
	end
	return true
end

---@param chain luanet.Block[] of the next test, whose blocks stay
local function leave(chain)
	while #entered > 0 and entered[#entered].block ~= chain[#entered] do
		local left = table.remove(entered)
		steps(left.block.teardown)
		tester.unwatched(left.restore)
	end
end

---@param test luanet.Test
local function run_test(test)
	local restore, depth, ready = checkpoint(), 0, true
	while ready and depth < #test.chain do
		depth = depth + 1
		ready = steps(test.chain[depth].before_each)
	end
	if ready then step(test.body) end
	tester.settle()
	while #suite.finally > 0 do step(table.remove(suite.finally)) end
	for level = depth, 1, -1 do steps(test.chain[level].after_each) end
	tester.settle()
	tester.unwatched(restore)
end

---@param name string
---@return boolean
local function selected(name)
	local valid, found = pcall(string.find, name, tester.pattern)
	return valid and found ~= nil or name:find(tester.pattern, 1, true) ~= nil
end

local function load_file()
	local chunk, problem = loadfile(tester.path)
	if not chunk then error(problem, 0) end
	-- The service has started already, so a script's start function runs as its last step.
	local start
	rawset(skynet, "start", function(action) start = action end)
	chunk()
	if start then start() end
end

function M.run()
	skynet.register ".luanet_tester"
	tester.on_trouble(function()
		if running_step then skynet.killthread(running_step) end
	end)
	if tester.looks_plain and not selected(tester.path) then return tester.done() end
	math.randomseed(tester.begin(0, tester.path, 0))
	local loaded = step(load_file)
	tester.settle()
	tester.finish(#suite.tests == 0 and selected(tester.path))
	suite.closed = true
	local chosen = {}
	for index, test in ipairs(suite.tests) do
		if loaded and tester.wanted(index) and selected(test.name) then chosen[#chosen + 1] = index end
	end
	for place, index in ipairs(chosen) do
		local test, following = suite.tests[index], suite.tests[chosen[place + 1]]
		math.randomseed(tester.begin(index, test.name, test.line))
		if not test.body then tester.pending() elseif enter(test.chain) then run_test(test) end
		leave(following and following.chain or {})
		tester.finish(true)
	end
	tester.done()
end

return M
