-- What the database scripts share. redis.lua, mysql.lua and mongo.lua also run on skynet.
local skynet = require "skynet"
require "skynet.manager"

local M = { port = tonumber(os.getenv "DB_PORT"), tls_port = tonumber(os.getenv "DB_TLS_PORT"), ca = os.getenv "DB_CA" }

local function text_of(value)
	if type(value) == "string" then return '"' .. value:gsub("[^ -~]", function(byte) return "\\" .. byte:byte() end) .. '"' end
	if type(value) == "number" then return tostring(math.tointeger(value) or ("%.14g"):format(value)) end
	if type(value) ~= "table" then return tostring(value) end
	local fields = {}
	for key, item in pairs(value) do fields[#fields + 1] = key .. "=" .. text_of(item) end
	table.sort(fields)
	return "{" .. table.concat(fields, " ") .. "}"
end

local function line_of(...)
	local values = table.pack(...)
	for i = 1, values.n do values[i] = text_of(values[i]) end
	return table.concat(values, " ")
end

function M.show(label, ...) print(label, line_of(...)) end

function M.same(expected, ...)
	if line_of(...) ~= expected then error(("expected %s, got %s"):format(expected, line_of(...)), 2) end
end

-- Returns what f raises, without its place.
function M.raised(f, ...)
	local ok, problem = pcall(f, ...)
	if ok then error("nothing was raised", 2) end
	return type(problem) == "string" and (problem:gsub("^%S+:%d+: ", "")) or problem
end

function M.fails(expected, f, ...)
	local problem = tostring(M.raised(f, ...))
	if not problem:find(expected, 1, true) then error(("expected the error %q, got %q"):format(expected, problem), 2) end
end

function M.eventually(condition)
	for _ = 1, 3000 do
		if condition() then return end
		skynet.sleep(1)
	end
	error("it never came true", 2)
end

-- Runs f as a task, and returns a function that waits for what pcall gives.
function M.begin(f, ...)
	local results
	skynet.fork(function(...) results = table.pack(pcall(f, ...)) end, ...)
	skynet.yield()
	return function()
		M.eventually(function() return results end)
		return table.unpack(results, 1, results.n)
	end
end

local steps = 0

-- Has the test "stop" or "start" the server.
function M.server(action)
	steps = steps + 1
	print(("step %d: %s"):format(steps, action))
	io.stdout:flush()
	io.read()
end

function M.main(script)
	skynet.start(function()
		local ok, problem = xpcall(script, debug.traceback)
		if not ok then
			io.stderr:write(tostring(problem), "\n")
			os.exit(1)
		end
		print "done"
		skynet.abort()
	end)
end

return M
