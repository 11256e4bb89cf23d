---@meta skiplist.c

---Members in order of score, then of time from the latest, then of their bytes. Ranks count from 1.
---A range includes both ends, and runs backward if the first is the larger. A NaN score or time raises.
---@class skiplist
---Adds an entry, and does not look for the member's old one. Raises if the list is full.
---@field insert fun(self: skiplist, score: number, member: string, time?: number)
---@field delete fun(self: skiplist, score: number, member: string, time?: number): boolean removes an entry, and says if it was there
---Removes a range of scores, and returns how many entries that was.
---@field delete_by_score fun(self: skiplist, from: number, to: number, removed: fun(member: string)): integer
---Removes a range of ranks, and returns how many entries that was.
---@field delete_by_rank fun(self: skiplist, from: integer, to: integer, removed: fun(member: string)): integer
---@field get_count fun(self: skiplist): integer counts the entries
---@field get_rank fun(self: skiplist, score: number, member: string, time?: number): integer? returns an entry's rank, if it is there
---@field get_rank_range fun(self: skiplist, from: integer, to: integer): string[] lists members by rank; none if no entry has the rank from
---@field get_score_range fun(self: skiplist, from: number, to: number): string[] lists members by score
---@field get_member_by_rank fun(self: skiplist, rank: integer): string? returns the member that has a rank, if any
---@field dump fun(self: skiplist) prints every entry

---Makes an empty list, as for a leaderboard.
---@return skiplist
local function new() end

return new
