-- Compiles .proto text for the pb module, with the API of lua-protobuf's protoc. Faults raise, with their line.
local core = require "protoc.core"
local pb = require "pb"

local UNNAMED = "<input>"

---A compiler. The module is one too, but its compile and load functions start afresh each time.
---@class protoc
---@field loaded table<string, table> the descriptors of parsed files, by name
---@field typemap table<string, "message"|"enum"> the types parsed so far, by full name
---@field paths string[] the folders in which to look for files
---@field include_imports? boolean compile and load take in the imported files too
---@field unknown_import? true|string|fun(self: protoc, name: string): table? a string is a Lua pattern of the names to let pass
---@field unknown_type? true|string|fun(self: protoc, name: string): string?, string? returns a full name and "message" or "enum"
---@field on_import? fun(descriptor: table)
local protoc = { loaded = {}, typemap = {}, paths = { "", "." } }
protoc.__index = protoc

---The compiled form of each descriptor table.
---@type table<table, string>
local compiled = setmetatable({}, { __mode = "k" })

---Makes a compiler that remembers what it has parsed.
---@return protoc
function protoc.new()
	return setmetatable({ loaded = {}, typemap = {}, paths = { "", "." } }, protoc)
end

---Forgets the parsed files.
---@return protoc
function protoc:reset()
	self.loaded, self.typemap = {}, {}
	return self
end

---Adds a folder in which to look for files and imports.
---@param folder string
function protoc:addpath(folder)
	self.paths[#self.paths + 1] = folder
end

---Asks unknown_import or unknown_type about a name.
---@param compiler protoc
---@param handler any
---@param name string
---@param stand_in any what to return for a name that is merely let pass
---@return any ...
local function consult(compiler, handler, name, stand_in)
	if type(handler) == "function" then return handler(compiler, name) end
	return (handler == true or handler and name:find(handler)) and stand_in or nil
end

---The files that each compiler is in the middle of.
---@type table<protoc, table<string, true>>
local parsing = setmetatable({}, { __mode = "k" })

---Parses .proto text. Raises for a fault, with its line, and for imports that form a loop.
---@param text string
---@param name? string parsing under a name a second time returns the first result
---@return table descriptor a FileDescriptorProto
function protoc:parse(text, name)
	if name and self.loaded[name] then return self.loaded[name] end
	name = name or UNNAMED
	local unfinished = parsing[self] or {}
	if unfinished[name] then error("loop loaded: " .. name, 2) end
	parsing[self], unfinished[name] = unfinished, true
	local _ <close> = setmetatable({}, { __close = function() unfinished[name] = nil end })

	local descriptor, set = core.parse(text, name, self.typemap, function(import)
		local imported = self:parsefile(import)
		if self.on_import then self.on_import(imported) end
	end, function(unknown)
		local stand_in = "." .. unknown:gsub("^%.", "")
		local full_name, category = consult(self, self.unknown_type, unknown, stand_in)
		return full_name == true and stand_in or full_name, category
	end)
	compiled[descriptor] = set
	if name ~= UNNAMED then self.loaded[name] = descriptor end
	return descriptor
end

---Parses a file. It looks along the paths, then among Google's standard files, and then asks unknown_import. Raises if there is
---none.
---@param name string
---@return table descriptor a FileDescriptorProto
function protoc:parsefile(name)
	if self.loaded[name] then return self.loaded[name] end
	local problems = { "module load error: " .. name }
	for _, folder in ipairs(self.paths) do
		local file <close>, problem = io.open(folder == "" and name or folder .. "/" .. name, "rb")
		if file then return self:parse(assert(file:read "a"), name) end
		problems[#problems + 1] = problem
	end
	local descriptor, set = core.standard(name, self.typemap)
	if descriptor then
		compiled[descriptor] = set
	else
		descriptor = consult(self, self.unknown_import, name, true) or error(table.concat(problems, "\n\t"), 2)
		if descriptor == true then descriptor = { name = name } end
	end
	self.loaded[name] = descriptor
	return descriptor
end

---@param compiler protoc
---@param descriptor table
---@param included table<table, true>
---@return string set with what the file imports before it, if that is wanted
local function bundle(compiler, descriptor, included)
	if not descriptor or included[descriptor] then return "" end
	included[descriptor] = true
	local sets = {}
	for i, import in ipairs(compiler.include_imports and descriptor.dependency or {}) do
		sets[i] = bundle(compiler, compiler.loaded[import], included)
	end
	sets[#sets + 1] = compiled[descriptor] or pb.encode(".google.protobuf.FileDescriptorSet", { file = { descriptor } })
	return table.concat(sets)
end

---@param compiler protoc
---@return protoc
local function instance(compiler)
	return compiler == protoc and protoc.new() or compiler
end

---Compiles .proto text. Raises as parse does.
---@param text string
---@param name? string
---@return string set for pb.load
function protoc:compile(text, name)
	local compiler = instance(self)
	return bundle(compiler, compiler:parse(text, name), {})
end

---Compiles a file. Raises as parsefile does.
---@param name string
---@return string set for pb.load
function protoc:compilefile(name)
	local compiler = instance(self)
	return bundle(compiler, compiler:parsefile(name), {})
end

---@param set string
---@return true
---@return integer offset
local function load_set(set)
	local loaded, offset, problem = pb.load(set)
	if not loaded then error("load failed: " .. problem, 3) end
	return loaded, offset
end

---Compiles text into pb's state. Raises as parse does.
---@param text string
---@param name? string
---@return true
---@return integer offset
function protoc:load(text, name)
	return load_set(self:compile(text, name))
end

---Compiles a file into pb's state. Raises as parsefile does.
---@param name string
---@return true
---@return integer offset
function protoc:loadfile(name)
	return load_set(self:compilefile(name))
end

---Loads the types of descriptor.proto into pb's state, as requiring this module does.
---@return true
function protoc.reload()
	return (load_set(select(2, core.standard "google/protobuf/descriptor.proto")))
end

protoc.reload()

return protoc
