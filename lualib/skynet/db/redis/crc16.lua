-- The checksum that Redis Cluster hashes keys with: CRC-16/XMODEM.
local POLYNOMIAL = 0x1021

local steps = {}
for byte = 0, 255 do
	local crc = byte << 8
	for _ = 1, 8 do crc = (crc << 1 ~ (crc & 0x8000 ~= 0 and POLYNOMIAL or 0)) & 0xffff end
	steps[byte] = crc
end

---Returns the checksum of a text.
---@param text string|number
---@return integer
return function(text)
	text = tostring(text)
	local crc = 0
	for i = 1, #text do crc = crc << 8 & 0xffff ~ steps[crc >> 8 ~ text:byte(i)] end
	return crc
end
