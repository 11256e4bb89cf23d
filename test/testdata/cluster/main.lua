-- A node that a Go test steers: it evaluates the files 1.lua, 2.lua ... as they appear, and prints the results of each.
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

local function obey()
	for number = 1, math.maxinteger do
		while not io.open(number .. ".lua") do skynet.sleep(1) end
		local code = io.lines(number .. ".lua")()
		local chunk = load("return " .. code, "=code", "t", scope) or assert(load(code, "=code", "t", scope))
		show(number, pcall(chunk))
	end
end

skynet.start(function()
	scope.luanet.on_node(function(event, name) table.insert(scope.events, event .. " " .. name) end)
	scope.desk = skynet.newservice "desk"
	scope.cluster.register("desk", scope.desk)
	skynet.fork(obey)
	print "ready"
end)
