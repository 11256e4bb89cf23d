---@meta skynet.memory

---Figures of memory, under the names that skynet has for jemalloc's.
---@class skynet.memory
local memory = {}

---Measures the node's memory.
---@return integer # bytes in Go's heap, garbage included
function memory.total() end

---Counts the node's allocations.
---@return integer # objects in Go's heap
function memory.block() end

---Measures this service's memory.
---@return integer # bytes that this service holds
function memory.current() end

---Measures every service's memory.
---@return table<integer, integer> # bytes of each service, as last counted
function memory.info() end

---Describes the heap.
---@return table<string, integer> # Go's figures under jemalloc's names
function memory.jestat() end

---Returns one figure of the heap, or purges it.
---@param name string a key of jestat, or "arena.0.purge" to collect and give free memory back to the system
---@return integer # 0 for any other
function memory.mallctl(name) end

---Logs what info returns.
function memory.dump() end

---Logs what jestat returns.
function memory.dumpinfo() end

---Always raises: there is no jemalloc to profile.
function memory.dumpheap() end

---Says that jemalloc's profiler is off.
---@return false
function memory.profactive() end

return memory
