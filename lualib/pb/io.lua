-- Binary files for the pb module. A failure returns nil and a message, as in the io library.
local pb = require "pb"

---@class pb.io
local pbio = {}

---@param file file*
---@param ... any strings, buffers and slices
---@return true? written
---@return string? problem
local function write(file, ...)
	for i = 1, select("#", ...) do
		local written, problem = file:write(pb.result((select(i, ...))))
		if not written then return nil, problem end
	end
	local flushed, problem = file:flush()
	return flushed and true, problem
end

---Reads a whole file.
---@param path? string standard input by default
---@return string? data
---@return string? problem
function pbio.read(path)
	if not path then return io.stdin:read "a" end
	local file <close>, problem = io.open(path, "rb")
	if not file then return nil, problem end
	return file:read "a"
end

---Writes to standard output.
---@param ... any strings, buffers and slices
---@return true? written
---@return string? problem
function pbio.write(...)
	return write(io.stdout, ...)
end

---Replaces a file's contents.
---@param path string
---@param ... any strings, buffers and slices
---@return true? written
---@return string? problem
function pbio.dump(path, ...)
	local file <close>, problem = io.open(path, "wb")
	if not file then return nil, problem end
	return write(file, ...)
end

return pbio
