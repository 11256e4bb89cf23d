-- Looks names up in the hosts file, and then at the name servers. socket.open needs none of this: it uses the system's resolver.
local core = require "skynet.dns.core"
local skynet = require "skynet"

local MAX_NAME <const>, MAX_LABEL <const> = 253, 63
-- A question is sent this often in all, 5 seconds apart, and so to no more servers.
local ATTEMPTS <const> = 6
-- A cache that reaches this many names starts afresh.
local MAX_CACHED <const> = 4096

---@class skynet.dns
local dns = {
	---The hosts file, which is read at the first look-up.
	---@type string?
	DEFAULT_HOSTS = "/etc/hosts",
	---The file that names the servers, unless dns.server does.
	---@type string?
	DEFAULT_RESOLV_CONF = "/etc/resolv.conf",
}

---The one that answered last comes first.
---@type string[]?, integer
local servers, server_port = nil, 53
---@type table<string, string[]>?
local hosts
---@type table<string, { addresses: string[], expires: integer }>, integer
local cache, cached = {}, 0

---@param name string
---@param ipv6 any
---@return string
local function key_of(name, ipv6) return ipv6 and name .. " 6" or name end

---@param path string? a missing file has no lines
---@param visit fun(first: string, rest: string) gets each line without its comment
local function each_entry(path, visit)
	local file <close> = path and io.open(path)
	if not file then return end
	for line in file:read("a"):gsub("^\239\187\191", ""):gmatch "[^\n]+" do
		local first, rest = line:match "^%s*([^%s#;]+)%s+([^#;]*)"
		if first then visit(first, rest) end
	end
end

---@return table<string, string[]>
local function read_hosts()
	local found = {}
	each_entry(dns.DEFAULT_HOSTS, function(address, names)
		for name in names:lower():gmatch "%S+" do
			local key = key_of(name, address:find ":")
			found[key] = found[key] or {}
			table.insert(found[key], address)
		end
	end)
	return found
end

---@return string[]
local function system_servers()
	local found = {}
	each_entry(dns.DEFAULT_RESOLV_CONF, function(key, value)
		if key == "nameserver" and #found < ATTEMPTS then found[#found + 1] = value:match "%S+" end
	end)
	return found[1] and found or error(("Call dns.server first: %s names no server"):format(dns.DEFAULT_RESOLV_CONF))
end

---@param name string
---@return boolean
local function is_legal(name)
	name = name:gsub("%.$", "")
	if #name > MAX_NAME or name:find "[^%w_.-]" then return false end
	for label in (name .. "."):gmatch "(.-)%." do
		if label == "" or #label > MAX_LABEL then return false end
	end
	return true
end

---Sets the name server. Without one, those of DEFAULT_RESOLV_CONF are asked in turn.
---@param address? string
---@param port? integer
function dns.server(address, port) servers, server_port = address and { address }, port or 53 end

---Forgets the answers that were cached.
function dns.flush() cache, cached = {}, 0 end

---@param key string
local function forget(key)
	if cache[key] then cache[key], cached = nil, cached - 1 end
end

---core.ask of each server in turn, until one has addresses or denies that there are any.
---@param name string
---@param ipv6? boolean
---@return string[]?, any, string?
local function ask_servers(name, ipv6)
	servers = servers or system_servers()
	local order, reasons = servers, {}
	local count = #order
	-- A lone server's repeats share a socket, so that a late answer still counts.
	for turn = 0, count == 1 and 0 or ATTEMPTS - 1 do
		local at = turn % count + 1
		local addresses, detail, denied = core.ask(order[at], server_port, name, ipv6, count == 1 and ATTEMPTS or 1)
		if addresses or denied then
			if at > 1 and servers == order then servers = table.move(order, 1, at - 1, count - at + 2, { table.unpack(order, at) }) end
			return addresses, detail, denied
		end
		reasons[at] = detail
	end
	return nil, table.concat(reasons, "; ")
end

---@param name string
---@param ipv6? boolean
---@return string[]
local function ask(name, ipv6)
	local key = key_of(name, ipv6)
	local known = cache[key]
	if known and known.expires > skynet.now() then return known.addresses end
	local addresses, seconds, denied = ask_servers(name, ipv6)
	if denied then forget(key) end
	if denied == "name" then forget(key_of(name, not ipv6)) end
	if not addresses then
		known = cache[key]
		return known and known.addresses or error(("timeout or no answer for %s: %s"):format(name, seconds), 3)
	end
	if cached >= MAX_CACHED then dns.flush() end
	if not cache[key] then cached = cached + 1 end
	cache[key] = { addresses = addresses, expires = skynet.now() + seconds * 100 }
	return addresses
end

---Returns the addresses of a name. Yields. Raises if the name has no address, or if no server answers within 30 seconds and there
---is no expired answer to fall back on.
---@param name string an address is returned as it is
---@param ipv6? boolean
---@return string? first
---@return string[]|string|nil all the reason, if the name is illegal
function dns.resolve(name, ipv6)
	name = name:lower()
	if name:find "^[%d.]+$" or name:find ":" then return name end
	if not is_legal(name) then return nil, "illegal name" end
	hosts = hosts or read_hosts()
	local addresses = hosts[key_of(name, ipv6)] or ask(name, ipv6)
	return addresses[1], addresses
end

return dns
