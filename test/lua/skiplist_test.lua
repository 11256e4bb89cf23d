local skiplist = require "skiplist.c"
local expect = require "expect"
local same, fails = expect.same, expect.fails

local function text(members) return table.concat(members, ",") end

do -- ties, ranges and their ends
	local list = skiplist()
	list:insert(5, "late", 20)
	list:insert(5, "early", 10)
	list:insert(1.5, "b")
	list:insert(1.5, "a")
	same("a,b,late,early late,b,a", text(list:get_rank_range(1, 99)), text(list:get_rank_range(3, 0)))
	same("  ", text(list:get_rank_range(0, 2)), text(list:get_rank_range(5, 1)), text(list:get_rank_range(1, -1)))
	same("early,late a,b", text(list:get_score_range(math.huge, 2)), text(list:get_score_range(1.5, 1.5)))
	same("4 nil nil false", list:get_rank(5, "early", 10), list:get_rank(5, "none"), list:get_member_by_rank(5), list:delete(2, "a"))
	fails("the score is NaN", list.insert, list, 0 / 0, "x")
	fails("string expected, got number", list.insert, list, 1, 7)
	same("2", list:delete_by_rank(3, 1, function() list:delete(1.5, "b") end))
	same("early", text(list:get_rank_range(1, 9)))
end

do -- it agrees with a sorted table
	math.randomseed(1)
	local list, scores = skiplist(), {}
	local function forget(member) scores[member] = nil end
	for _ = 1, 20 do
		for _ = 1, 200 do
			local member = "m" .. math.random(400)
			if scores[member] then assert(list:delete(scores[member], member)) end
			scores[member] = math.random(60)
			list:insert(scores[member], member)
		end
		list:delete_by_score(math.random(28, 33), 30, forget)
		list:delete_by_rank(math.random(40), 20, forget)
		local sorted = {}
		for member in pairs(scores) do sorted[#sorted + 1] = member end
		table.sort(sorted, function(a, b) return scores[a] < scores[b] or scores[a] == scores[b] and a < b end)
		same(text(sorted), text(list:get_rank_range(1, list:get_count())))
		for rank, member in ipairs(sorted) do
			same(rank .. " " .. member, list:get_rank(scores[member], member), list:get_member_by_rank(rank))
		end
	end
end
