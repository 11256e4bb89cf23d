-- Holds schemas in numbered slots, 0 to 15, so that all services of a node share one copy.
local core = require "sproto.core"
local sproto = require "sproto"

---@class sprotoloader
local loader = {}

---Puts a compiled schema into a slot. Raises if it is damaged, or there is no such slot.
---@param compiled string from sprotoparser.parse
---@param slot? integer 0 by default
function loader.save(compiled, slot)
	core.saveproto(assert(core.newproto(compiled)), slot)
end

---Compiles a schema file into a slot. Raises if it is missing or wrong.
---@param path string
---@param slot? integer 0 by default
function loader.register(path, slot)
	local file <close>, problem = io.open(path, "rb")
	if not file then error("Can't open sproto file " .. problem, 2) end
	loader.save(core.compile(assert(file:read "a"), path), slot)
end

---Returns the schema in a slot. Raises if the slot is empty.
---@param slot? integer 0 by default
---@return sproto
function loader.load(slot)
	return sproto.sharenew(core.loadproto(slot))
end

return loader
