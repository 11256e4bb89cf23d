---@meta skiplist.c

---Members in order of score, then of time from the latest, then of their bytes. Ranks count from 1.
---A range includes both ends, and runs backward if the first is the larger.
---@class skiplist
---@field insert fun(self: skiplist, score: number, member: string, time?: number) does not look for the member's old entry
---@field delete fun(self: skiplist, score: number, member: string, time?: number): boolean
---@field delete_by_score fun(self: skiplist, from: number, to: number, removed: fun(member: string)): integer
---@field delete_by_rank fun(self: skiplist, from: integer, to: integer, removed: fun(member: string)): integer
---@field get_count fun(self: skiplist): integer
---@field get_rank fun(self: skiplist, score: number, member: string, time?: number): integer?
---@field get_rank_range fun(self: skiplist, from: integer, to: integer): string[] empty if no member has the rank from
---@field get_score_range fun(self: skiplist, from: number, to: number): string[]
---@field get_member_by_rank fun(self: skiplist, rank: integer): string?
---@field dump fun(self: skiplist) prints every entry

---@return skiplist
local function new() end

return new
