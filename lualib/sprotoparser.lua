-- Compiles sproto's schema language.
local core = require "sproto.core"

---@class sprotoparser
local parser = {}

---Compiles a schema. Raises with the line if the schema is wrong.
---@param text string
---@param file? string names the schema in errors
---@return string compiled for sproto.new and sprotoloader.save
function parser.parse(text, file)
	return core.compile(text, file)
end

---Prints bytes in hexadecimal, 16 to a line.
---@param bytes string
function parser.dump(bytes)
	for first = 1, #bytes + 1, 16 do
		local row = bytes:sub(first, first + 15)
		local cells = ("%02X "):rep(math.min(#row, 8)) .. (#row >= 8 and "- " or "") .. ("%02X "):rep(#row - 8)
		print(cells:format(row:byte(1, -1)))
	end
end

return parser
