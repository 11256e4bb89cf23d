---@meta skynet.profile

---Times a coroutine.
---@class skynet.profile
local profile = {}

---Begins to time a coroutine. Raises if it is being timed already.
---@param thread? thread the running one by default
function profile.start(thread) end

---Ends the timing. Raises if it was not started.
---@param thread? thread
---@return number # seconds for which it has run, not counting its waits
function profile.stop(thread) end

return profile
