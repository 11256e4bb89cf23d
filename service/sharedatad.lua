-- Runs the source that sharedata and sharetable are given, apart from the globals and the memory limit of the caller.
local skynet = require "skynet"
local datasource = require "luanet.datasource"
local provenance = require "luanet.provenance"
local sharedata = require "skynet.sharedata.core"
local sharetable = require "skynet.sharetable.core"

skynet.cache.mode "OFF"

local tracing = setmetatable({}, { __close = function() provenance.trace(false) end })

skynet.start(function()
	skynet.dispatch("lua", function(_, _, action, name, source, ...)
		local module, args = action == "sharetable" and "sharetable" or "sharedata", skynet.packstring(...)
		local _ <close> = tracing
		provenance.trace(true)
		local content = datasource.run(module, name, source, ...)
		if module == "sharetable" then
			sharetable.publish(name, content, true)
		else
			sharedata[action](name, content)
		end
		provenance.ran(module, name, source, args)
		skynet.ret()
	end)
end)
