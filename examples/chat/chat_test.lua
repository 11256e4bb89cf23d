-- Run with `luanet test` in this folder.
local httpd = require "http.httpd"
local json = require "cjson"
local luanet = require "luanet"
local names = require "names"
local rules = require "rules"
local skynet = require "skynet"
local socket = require "skynet.socket"
local sockethelper = require "http.sockethelper"
local websocket = require "http.websocket"

describe("names", function()
	it("may be in many alphabets", function()
		for _, name in ipairs { "Zoë 2", "O'Neil", "Иван", "שרה", "محمد علي", "さくら子", ("é"):rep(20) } do
			assert.is_nil(names.refusal(name))
		end
	end)

	it("are refused with the reason", function()
		for _, name in ipairs { "", "  ", "\255", ("e"):rep(21) } do assert.matches("1 to 20", names.refusal(name)) end
		for _, code in ipairs { 0x0A, 0xA0, 0xAD, 0x200B, 0x202E, 0x2800, 0x3164, 0xFE0F, 0xFF41 } do
			assert.matches(("U%%+%04X"):format(code), names.refusal("ada" .. utf8.char(code)))
		end
		assert.matches("one alphabet", names.refusal "\u{430}da")
	end)

	it("have one shape if they look alike", function()
		for name, twin in pairs { Bill = "bi11", Ian = "lan", ada = " a da", tom = "t0rn", coco = "\u{441}\u{43E}\u{441}\u{43E}" } do
			assert.are.equal(names.shape(name), names.shape(twin))
		end
		assert.are_not.equal(names.shape "Иван", names.shape "Иона")
	end)
end)

describe("the rules", function()
	it("refuse a blank, broken or long line", function()
		for _, typed in ipairs { "  ", "\255", ("e"):rep(501) } do assert.are.equal("refusal", (rules.line(typed))) end
	end)

	it("tell a roll from a line that reads like one", function()
		local kind, text = rules.line "/roll"
		assert.are.equal("roll", kind)
		assert.matches("^rolls a [1-6]$", text)
		assert.are.equal("line", (rules.line(text)))
	end)
end)

-- The test itself stands in for a player's agent.
describe("a room", function()
	local room, shown

	before_each(function()
		room, shown = skynet.newservice "room", {}
		skynet.dispatch("lua", function(_, _, _, event) table.insert(shown, event) end)
		assert.is_nil(skynet.call(room, "lua", "join", "ada"))
	end)

	it("shows each line to its players, with an id of its own", function()
		for _ = 1, 2 do skynet.call(room, "lua", "say", "42") end
		assert.are.same({ kind = "notice", name = "ada", text = "joined.", players = { "ada" } }, shown[1])
		assert.are.same({ kind = "line", name = "ada", text = "42", id = shown[2].id }, shown[2])
		assert.are_not.equal(shown[2].id, shown[3].id)
	end)

	it("refuses a name that looks like a player's", function() assert.matches("taken", skynet.call(room, "lua", "join", "Ada")) end)
end)

describe("the lobby", function()
	it("starts one room for players who come at once", function()
		local lobby, rooms = skynet.newservice "lobby", {}
		for i = 1, 2 do
			skynet.fork(function() rooms[i] = skynet.call(lobby, "lua", "enter", "garden") end)
		end
		while not (rooms[1] and rooms[2]) do skynet.sleep(1) end
		assert.are.equal(rooms[1], rooms[2])
		assert.are_not.equal(rooms[1], skynet.call(lobby, "lua", "enter", "cellar"))
	end)
end)

describe("an agent", function()
	---Connects to a new agent, whose room is a mock with these commands.
	local function connect(room_commands, heartbeat_ticks)
		luanet.mock("room", room_commands)
		local agent = skynet.newservice("agent", heartbeat_ticks or 6000)
		local listener, host, port = socket.listen("127.0.0.1", 0)
		socket.start(listener, function(fd, address)
			socket.close(listener)
			socket.start(fd)
			local _, target, method, header = httpd.read_request(sockethelper.readfunc(fd), 0)
			socket.abandon(fd)
			skynet.send(agent, "lua", "serve", fd, address, { method = method, url = target, header = header })
		end)
		local client = websocket.connect(("ws://%s:%d/chat?name=ada&room=garden"):format(host, port))
		finally(function() websocket.close(client) end)
		return client
	end

	-- The lobby closes a room once its last agent has ended.
	local closed
	local function close() closed = true end
	local function await_close() repeat skynet.sleep(1) until closed end
	before_each(function() closed = false end)

	it("keeps its player when a line raises", function()
		local client = connect { join = function() end, say = function(text) return assert(text ~= "boom") and text end, close = close }
		websocket.write(client, "boom")
		assert.matches("failed on that line", json.decode(websocket.read(client)).text)
		websocket.write(client, "still here")
		assert.are.equal("still here", json.decode(websocket.read(client)).text)
	end)

	it("ends when joining raises", function()
		local client = connect { join = function() error "boom" end, close = close }
		assert.are.same({ false, string.pack(">I2", 1011) }, { websocket.read(client) })
		await_close()
	end)

	it("says so when its room is killed", function()
		local client = connect { join = function() end, say = function(text) return text end }
		websocket.write(client, "in the room")
		websocket.read(client)
		require("skynet.manager").kill(skynet.call(skynet.uniqueservice "lobby", "lua", "enter", "garden"))
		assert.matches("The room has closed", select(2, websocket.read(client)))
	end)

	it("ends when its player answers no ping", function()
		connect({ join = function() end, close = close }, 2) -- a client answers only while it reads
		await_close()
	end)
end)
