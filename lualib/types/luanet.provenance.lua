---@meta luanet.provenance

-- How the modules of shared data tell a reload which files are behind a name.
local provenance = {}

---Begins or ends the list of the files that the running task runs.
---@param on boolean
function provenance.trace(on) end

---The data came from source, which ran the files of the task's list.
---@param module string
---@param name string
---@param source string Lua text, or "@" and a file name
---@param args string packed
function provenance.ran(module, name, source, args) end

---From now on, bytes stand for content.
---@param content table
---@param bytes string
function provenance.compiled(content, bytes) end

---The data is a copy of content. If no file returned that, the name has no files.
---@param module string
---@param name string
---@param content any
function provenance.shared(module, name, content) end

return provenance
