-- Tasks that give tokens to the ledgers 1 to count, and print what became of each.
local skynet = require "skynet"
local entity = require "luanet.entity"

local clerks = { busy = 0, acknowledged = 0 }
local stopped

local function work(name, count, command, pause)
	for number = 1, math.maxinteger do
		if stopped then break end
		local id, token = math.random(count), name .. "." .. number
		if command == "note" then
			entity.send("ledger", id, command, token)
			print("sent", id, token)
		else
			local ok, result = pcall(entity.call, "ledger", id, command, token, math.random(count))
			print(ok and "kept" or "failed", id, token, result)
			if ok then clerks.acknowledged = clerks.acknowledged + 1 end
		end
		skynet.sleep(pause)
	end
	clerks.busy = clerks.busy - 1
end

function clerks.hire(name, tasks, ...)
	for i = 1, tasks do
		clerks.busy = clerks.busy + 1
		skynet.fork(work, name .. "-" .. i, ...)
	end
end

-- Returns once every call has ended.
function clerks.dismiss()
	stopped = true
	while clerks.busy > 0 do skynet.sleep(1) end
end

function clerks.await(more)
	local wanted = clerks.acknowledged + more
	while clerks.acknowledged < wanted do skynet.sleep(1) end
end

function clerks.read(count)
	local lists = {}
	for id = 1, count do lists[id] = entity.call("ledger", id, "list") end
	return table.concat(lists, "|")
end

return clerks
