---@meta protoc.core

---Each returns a file's descriptor twice: as a table, and as the bytes of a FileDescriptorSet.
---@class protoc.core
---@field parse fun(text: string, name: string, types: table, import: fun(name: string), unknown: function): table, string
---@field standard fun(name: string, types?: table): table?, string for one of Google's files
local core = {}

return core
