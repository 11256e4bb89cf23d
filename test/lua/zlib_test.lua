local zlib = require "zlib"
local crypt = require "skynet.crypt"
local expect = require "expect"
local same, fails, hex = expect.same, expect.fails, crypt.hexencode

-- Both are TEXT, as written by zlib.
local TEXT = "hello hello hello"
local GZIP = crypt.hexdecode "1f8b08080000000002ff612e74787400cb48cdc9c957c84090008088f9e511000000"
local ZLIB = crypt.hexdecode "789ccb48cdc9c957c84090003a2e067d"

do -- whole streams
	same(TEXT .. " true " .. #GZIP .. " 17", zlib.inflate()(GZIP .. GZIP))
	same(TEXT, zlib.decompress(ZLIB))
	same(TEXT, zlib.decompress(ZLIB:sub(3, -5), -15))
	same(hex(ZLIB:sub(1, 2) .. ZLIB:sub(-4)), (hex(zlib.compress(TEXT)):gsub("^(....).*(........)$", "%1%2")))
	same(hex(GZIP:sub(-8)), hex(zlib.deflate(9, 31)(TEXT, "finish"):sub(-8)))
	assert(#zlib.compress(("one"):rep(20)) < 30)
end

do -- streams in parts, with each wrapper
	math.randomseed(1)
	for _, window in ipairs { 15, 31, -15, 9, -10 } do
		for _, level in ipairs { 0, 1, 6, 9 } do
			local deflate, inflate = zlib.deflate(level, window), zlib.inflate(window)
			for _, flush in ipairs { "sync", "full", "sync", "finish" } do
				local words = {}
				for i = 1, math.random(9) == 1 and 20000 or 20 do words[i] = "w" .. math.random(500) end
				local text, parts, at, ended = table.concat(words), {}, 1, nil
				local data = deflate(text:sub(1, 9)) .. deflate(text:sub(10), flush)
				while at <= #data do
					local size = math.random(2) == 1 and 1 or math.random(#data)
					parts[#parts + 1], ended = inflate(data:sub(at, at + size - 1))
					at = at + size
				end
				same("true " .. tostring(flush == "finish"), table.concat(parts) == text, ended)
			end
			same(" true", deflate())
			fails("IllegalState: calling inflate function when stream was previously closed", inflate, "x")
		end
	end
	local deflate = zlib.deflate()
	deflate(TEXT, "full")
	same(TEXT, (zlib.inflate(-15)(deflate(TEXT, "sync"))))
	same("", (deflate("", "sync")))
end

do -- bad input
	local inflate = zlib.inflate()
	same("InvalidInput", select(2, pcall(inflate, "bad input")):match "^%a+")
	fails("an earlier call failed", inflate, ZLIB)
	fails("wrong checksum", zlib.inflate(), GZIP:sub(1, -2) .. "x")
	fails("InvalidInput", zlib.inflate(15), GZIP)
	fails("RequiresDictionary", zlib.inflate(), "\x78\xbb\0\0\0\1")
	fails("cut short", zlib.decompress, ZLIB:sub(1, -2))
	fails("cannot deflate at level 10", zlib.deflate, 10)
	fails("window size 7", zlib.inflate, 7)
	fails("invalid option 'end'", zlib.deflate(), "", "end")
	fails("lzlib's streams", zlib.inflate, ZLIB)
end

do -- the limit holds for the stream, however it is cut
	local data = zlib.compress(("\0"):rep(1000000))
	same("1000000", #zlib.inflate(nil, 1000000)(data))
	fails("TooLarge: the stream inflates to more than its limit of 999999 bytes", zlib.decompress, data, nil, 999999)
	local inflate = zlib.inflate(nil, 999999)
	fails("TooLarge", function() for byte in data:gmatch "." do inflate(byte) end end)
end

do -- checksums
	same("3421780262.0 9.0", zlib.crc32()("123456789"))
	same("300286872.0 9.0", zlib.adler32()("Wikipedia"))
	for _, new in ipairs { zlib.crc32, zlib.adler32 } do
		local first, second, long = new(), new(), ("\255long"):rep(30000)
		local whole = new()(TEXT .. long)
		same(tostring(whole), new(first(TEXT), long))
		second(long)
		same(whole .. " 150017.0", first(second))
	end
end
