-- An entity, or a plain service, that runs the Lua it is sent. Before it loads, it runs what the test's hook gives it.
local skynet = require "skynet.manager"
local entity = require "luanet.entity"

local scope = setmetatable({ skynet = skynet, entity = entity, luanet = require "luanet", id = ..., args = { ... } }, { __index = _G })

local function run(code, ...) return assert(load("return " .. code, "=code", "t", scope) or load(code, "=code", "t", scope))(...) end

skynet.start(function()
	if skynet.localname ".hook" then run(skynet.call(".hook", "lua", scope.id)) end
	if scope.id ~= "plain" then scope.state = entity.load { gold = 100, log = {} } end
	skynet.dispatch("lua", function(_, _, ...) skynet.retpack(run(...)) end)
end)
