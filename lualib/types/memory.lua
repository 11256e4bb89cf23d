---@meta skynet.memory

local memory = {}

---@return integer # bytes in Go's heap, garbage included
function memory.total() end

---@return integer # objects in Go's heap
function memory.block() end

---@return integer # bytes that this service holds
function memory.current() end

---@return table<integer, integer> # bytes of each service, as last counted
function memory.info() end

---@return table<string, integer> # Go's figures under jemalloc's names
function memory.jestat() end

---@param name string a key of jestat, or "arena.0.purge" to collect and give free memory back to the system
---@return integer # 0 for any other
function memory.mallctl(name) end

---Logs info.
function memory.dump() end

---Logs jestat.
function memory.dumpinfo() end

---Raises.
function memory.dumpheap() end

---@return false
function memory.profactive() end

return memory
