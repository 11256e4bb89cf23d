---@meta skynet.profile

local profile = {}

---Raises if the coroutine is being timed already.
---@param thread? thread the running one by default
function profile.start(thread) end

---@param thread? thread
---@return number # seconds for which it has run, not counting its waits
function profile.stop(thread) end

return profile
