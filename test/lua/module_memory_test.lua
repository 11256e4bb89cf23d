-- What a module's objects hold counts toward their service, until they are dropped.
local function kilobytes()
	collectgarbage()
	return collectgarbage "count"
end

local lkcp, skiplist, zlib = require "lkcp", require "skiplist.c", require "zlib"

for name, make in pairs {
	skiplist = function()
		local list = skiplist()
		for i = 1, 2000 do list:insert(i, "m" .. i) end
		return list
	end,
	deflate = function()
		local deflate = zlib.deflate()
		deflate "unfinished"
		return deflate
	end,
	inflate = function()
		local inflate = zlib.inflate()
		inflate "\x78"
		inflate "\x9c"
		return inflate
	end,
	lkcp = function()
		local session = lkcp.lkcp_create(1, print)
		session:lkcp_send(("x"):rep(200000))
		return session
	end,
} do
	local before, held = kilobytes(), { make() }
	assert(kilobytes() > before + 100, name)
	table.remove(held)
	assert(kilobytes() < before + 20, name)
end
