-- Line hooks, and so coverage, see the lines that run and no others.
local function trace(source)
	local run, lines = assert(load(source, "=case")), {}
	debug.sethook(function(_, line)
		if debug.getinfo(2, "S").source == "=case" then lines[line] = true end
	end, "l")
	run()
	debug.sethook()
	local number = 0
	for text in source:gmatch "(.-)\n" do
		number = number + 1
		if text:find "%a%(" then print(text, lines[number]) end
	end
end
trace [[
local n, never = 0, false
while n < 2 do
	n = math.abs(n + 1)
	local kept = function() return n end
	if never then
		print(kept)
	end
end
for i = 1, 2 do
	if i == 3 then
		print(i)
	elseif i == 1 then
		if never then
			print(n)
		end
	else
		type(i)
	end
end
for _ in pairs({}) do
	print(n)
end
]]
