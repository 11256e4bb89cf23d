-- A node that a Go test steers: it evaluates each line of its input, and prints the results under the line's number.
local skynet = require "skynet.manager"

local scope = setmetatable({
	skynet = skynet,
	luanet = require "luanet",
	cluster = require "skynet.cluster",
	harbor = require "skynet.harbor",
	datacenter = require "skynet.datacenter",
	traffic = require "traffic",
	events = {},
}, { __index = _G })

local function show(number, _, ...)
	local values = table.pack(...)
	for i = 1, values.n do values[i] = tostring(values[i]) end
	print(("<%d>%s</%d>"):format(number, table.concat(values, " "), number))
end

skynet.start(function()
	skynet.dispatch("lua", function(_, _, number, line)
		local chunk = load("return " .. line, "=line", "t", scope) or assert(load(line, "=line", "t", scope))
		show(number, pcall(chunk))
	end)
	scope.luanet.on_node(function(event, name) table.insert(scope.events, event .. " " .. name) end)
	scope.desk = skynet.newservice "desk"
	scope.cluster.register("desk", scope.desk)
	skynet.newservice("reader", skynet.self())
	print "ready"
end)
