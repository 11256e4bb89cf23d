-- 1,000 services read one shared table of 20 MB: the memory of the table, and what the readers add.
-- SHARED picks the module: sharetable (the default), sharedata or datasheet. SCALE multiplies the table.
local skynet = require "skynet"
local builder = require "skynet.datasheet.builder"
local datasheet = require "skynet.datasheet"
local sharedata = require "skynet.sharedata"
local sharetable = require "skynet.sharetable"
local measure = require "measure"

local READERS, ROW_BYTES, ROWS_READ = 1000, 1000, 2000
local row_count = 20000 * (tonumber(os.getenv "SCALE" or "") or 1)
local module = ({
	sharetable = { new = sharetable.loadtable, query = sharetable.query },
	sharedata = sharedata,
	datasheet = { new = builder.new, query = datasheet.query },
})[os.getenv "SHARED" or "sharetable"]

if ... == "reader" then
	local rows
	skynet.start(function()
		skynet.dispatch("lua", function(_, _, first)
			rows = module.query "rows"
			local bytes = 0
			for i = first, first + ROWS_READ - 1 do bytes = bytes + #rows[i % row_count + 1].text end
			skynet.retpack(bytes)
		end)
	end)
	return
end

-- Go's heap after a collection on luanet, and resident memory on skynet.
local function held_bytes()
	collectgarbage()
	if not pcall(require, "luanet") then return measure.resident_bytes() end
	local memory = require "skynet.memory"
	memory.mallctl "arena.0.purge"
	return memory.total()
end

measure.main(function()
	local readers = {}
	for i = 1, READERS do readers[i] = skynet.newservice(SERVICE_NAME, "reader") end
	local idle = held_bytes()
	measure.together(1, function()
		local rows = {}
		for i = 1, row_count do rows[i] = { id = i, level = i % 100, text = ("%010d"):format(i):rep(ROW_BYTES // 10) } end
		measure.rate("published_rows_per_s", row_count, function() module.new("rows", rows) end)
	end)
	local published = held_bytes()
	measure.report("one_copy_bytes", published - idle)
	measure.rate("read_rows_per_s", READERS * ROWS_READ, function()
		measure.together(READERS, function(i) assert(skynet.call(readers[i], "lua", i * 20) == ROWS_READ * ROW_BYTES) end)
	end)
	measure.report("all_readers_bytes", held_bytes() - published)
end)
