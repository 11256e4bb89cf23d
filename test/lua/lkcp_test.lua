local lkcp = require "lkcp"
local lutil = require "lutil"
local expect = require "expect"
local same, fails = expect.same, expect.fails

local function segment(command, following, window, time, number, expected, data)
	return string.pack("<I4BBI2I4I4I4s4", 7, command, following, window, time, number, expected, data)
end

do -- the wire, and what each call returns
	local sent = {}
	local session = lkcp.lkcp_create(7, function(datagram) sent[#sent + 1] = datagram end)
	session:lkcp_nodelay(1, 10, 2, 1)
	same("0 -2 -1", session:lkcp_send "hi", session:lkcp_send(("x"):rep(255 * 1376 + 1)), session:lkcp_recv())
	session:lkcp_update(1000)
	same(segment(81, 0, 32, 1000, 0, 0, "hi") .. " 1010", sent[1], session:lkcp_check(1003))
	local half = segment(81, 1, 32, 55, 0, 1, "he")
	same("-1 -1 -2 -3", session:lkcp_input "", session:lkcp_input("\8" .. half:sub(2)), session:lkcp_input(half:sub(1, -2)),
		session:lkcp_input(segment(99, 0, 0, 0, 0, 0, "")))
	same("0 -2", session:lkcp_input(half), session:lkcp_recv())
	same("0 5 hello", session:lkcp_input(segment(81, 0, 32, 56, 1, 1, "llo")), session:lkcp_recv())
	session:lkcp_update(5000)
	same(segment(82, 0, 32, 55, 0, 2, "") .. segment(82, 0, 32, 56, 1, 2, ""), sent[2])
	local large = ("x"):rep(300000)
	fails("the peer has yet to take more than", function() for _ = 1, 300 do session:lkcp_send(large) end end)
	fails("function expected", lkcp.lkcp_create, 1)
	same("\1\2\3\4 16909060", lutil.uint322netbytes(0x01020304), lutil.netbytes2uint32 "\1\2\3\4")
end

-- Sends messages both ways over a link that loses, repeats and reorders, past the point where the clock wraps.
-- Returns the time that this took, the datagrams sent, and a sum of their headers.
local function exchange(fast, read_every)
	local seed, start = 1, 0xffffff00
	local function random(n)
		seed = seed * 6364136223846793005 + 1442695040888963407
		return (seed >> 33) % n
	end
	local function message(i) return i .. ("."):rep(i % 10 == 0 and 5000 or i) end
	local now, arrivals, ends, got, count, sum = start, {}, {}, { 0, 0 }, 0, 0
	for side = 1, 2 do
		ends[side] = lkcp.lkcp_create(7, function(datagram)
			count = count + 1
			for i = 1, 24 do sum = (sum * 31 + datagram:byte(i)) & 0xffffffff end
			for _ = 1, (random(10) + 6) // 7 do
				local at = now + 10 * (1 + random(8))
				arrivals[at] = arrivals[at] or {}
				table.insert(arrivals[at], function() ends[3 - side]:lkcp_input(datagram) end)
			end
		end)
		if fast then ends[side]:lkcp_nodelay(1, 10, 2, 1) end
		for i = 1, 100 do ends[side]:lkcp_send(message(i)) end
	end
	while got[1] + got[2] < 200 do
		now = now + 10
		for _, arrive in ipairs(arrivals[now] or {}) do arrive() end
		for side, session in ipairs(ends) do
			session:lkcp_update(now)
			while (now - start) % read_every == 0 do
				local _, text = session:lkcp_recv()
				if not text then break end
				got[side] = got[side] + 1
				same(message(got[side]), text)
			end
		end
	end
	return now - start, count, sum
end

-- The figures are lua-kcp's.
same("530 216 3858680676", exchange(true, 10))
same("13520 217 1725079910", exchange(false, 10))
same("80000 286 1300773746", exchange(true, 20000))
