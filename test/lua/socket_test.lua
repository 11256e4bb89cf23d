local driver = require "skynet.socketdriver"
local skynet = require "skynet.manager"
local service = require "skynet.service"
local socket = require "skynet.socket"

local function wait_for(condition)
	while not condition() do skynet.sleep(1) end
end

local function stat_of(id)
	for _, info in ipairs(socket.netstat()) do
		if info.id == id then return info end
	end
end

describe("skynet.socket", function()
	local listener, port, client, accepted

	before_each(function()
		local _
		accepted, listener, _, port = nil, socket.listen("127.0.0.1", 0)
		socket.start(listener, function(id) accepted = id end)
		client = assert(socket.open("127.0.0.1", port))
		wait_for(function() return accepted end)
	end)

	after_each(function()
		for _, info in ipairs(socket.netstat()) do
			socket.abandon(info.id)
			driver.shutdown(info.id)
		end
	end)

	local function holder(name)
		return service.new(name, function()
			local net, sockets = require "skynet", require "skynet.socket"
			net.dispatch("lua", function(_, _, command, ...) net.retpack(sockets[command](...)) end)
		end)
	end

	it("closes a killed service's sockets after what it wrote", function()
		local other = holder "killed"
		local _, _, its_port = skynet.call(other, "lua", "listen", "127.0.0.1", 0)
		skynet.call(other, "lua", "start", accepted)
		skynet.call(other, "lua", "write", accepted, ("x"):rep(10 << 20))
		skynet.kill(other)
		assert.are.equal(10 << 20, #socket.readall(client))
		wait_for(function() return #socket.netstat() <= 3 end)
		assert.are.same({ nil, "Connection refused" }, { socket.open("127.0.0.1", its_port) })
	end)

	it("leaves open what a service that ends has handed over", function()
		local other = holder "former"
		skynet.call(other, "lua", "start", accepted)
		socket.start(accepted)
		skynet.kill(other)
		skynet.sleep(2)
		socket.write(client, "still here\n")
		assert.are.equal("still here", socket.readline(accepted))
	end)

	it("stops reading for a slow reader", function()
		socket.start(accepted)
		socket.write(client, ("x"):rep(30 << 20))
		wait_for(function() return not stat_of(accepted).reading end)
		assert.is_true(stat_of(accepted).read < 2 << 20)
		assert.are.equal(30 << 20, #socket.read(accepted, 30 << 20))
	end)

	it("describes its sockets", function()
		socket.write(client, "12345")
		local listening, connected = stat_of(listener), stat_of(client)
		assert.are.same({ "LISTEN", "127.0.0.1:" .. port, 1 }, { listening.type, listening.sock, listening.accept })
		assert.are.same({ "TCP", "127.0.0.1:" .. port, 5, skynet.self() }, { connected.type, connected.peer, connected.write, connected.address })
	end)

	it("lets another task read after the reader is killed", function()
		socket.start(accepted)
		local reader = skynet.fork(socket.read, accepted)
		skynet.yield()
		assert.matches("already reading", select(2, pcall(socket.read, accepted)))
		skynet.killthread(reader)
		socket.write(client, "x")
		assert.are.equal("x", socket.read(accepted))
	end)

	it("reads inside a coroutine", function()
		socket.start(accepted)
		skynet.timeout(1, function() socket.write(client, "a\nb\n") end)
		local next_line = require("skynet.coroutine").wrap(function()
			while true do require("skynet.coroutine").yield(socket.readline(accepted)) end
		end)
		assert.are.same({ "a", "b" }, { next_line(), (next_line()) })
	end)

	it("says what is wrong with a call", function()
		local function refusal(...) return (select(2, pcall(...))) end
		assert.matches("Listen error: 127.0.0.1:%d+: Address already in use", refusal(socket.listen, "127.0.0.1", port))
		assert.matches("Invalid port 70000", refusal(socket.open, "127.0.0.1", 70000))
		assert.matches("has not started it", refusal(socket.read, accepted))
		assert.matches("already started", refusal(socket.start, client))
		assert.matches("item 2 is a boolean", refusal(socket.write, client, { "a", true }))
	end)

	it("speaks IPv6 where the system does", function()
		local ok, id, address, bound = pcall(socket.listen, "::1", 0)
		if not ok then return pending "there is no IPv6 loopback" end
		socket.start(id, function(fd, peer) socket.write(fd, peer .. "\n") end)
		assert.are.equal("::1", address)
		assert.matches("^::1:%d+$", socket.readline(assert(socket.open("[::1]:" .. bound))))
		local sender
		socket.udp_listen("::1", bound, function(_, from) sender = from end)
		socket.write(socket.udp_dial("::1", bound), "knock")
		wait_for(function() return sender end)
		assert.are.equal("::1", (socket.udp_address(sender)))
	end)
end)

describe("socketdriver's buffer", function()
	it("gives back what was pushed", function()
		local buffer, pool = driver.buffer(), {}
		driver.push(buffer, pool, driver.str2p "one\r")
		assert.is_nil(driver.readline(buffer, nil, "\r\n"))
		assert.are.equal(10, driver.push(buffer, pool, driver.str2p "\nabcde"))
		assert.is_true(driver.readline(buffer, nil, "\r\n"))
		assert.are.equal("one", driver.readline(buffer, pool, "\r\n"))
		assert.are.same({ nil, 5 }, { driver.pop(buffer, pool, 6) })
		assert.are.same({ "ab", 3 }, { driver.pop(buffer, pool, 2) })
		assert.are.equal("cde", driver.readall(buffer, pool))
	end)
end)

describe("a socketchannel", function()
	local socketchannel = require "skynet.socketchannel"
	local listener, port, hangups

	local function line(sock) return true, sock:readline() end

	before_each(function()
		local _
		hangups, listener, _, port = 0, socket.listen("127.0.0.1", 0)
		socket.start(listener, function(id)
			socket.start(id)
			for text in function() return socket.readline(id) or nil end do
				if text ~= "ignore" then socket.write(id, text .. "\n") end
			end
			socket.close(id)
			hangups = hangups + 1
		end)
	end)

	after_each(function() socket.close(listener) end)

	it("fails what waits when it is closed", function()
		local channel = socketchannel.channel { host = "127.0.0.1", port = port }
		channel:connect(true)
		skynet.timeout(1, function() channel:close() end)
		assert.are.equal(socketchannel.error, select(2, pcall(channel.request, channel, "ignore\n", line)))
	end)

	it("hangs up once it is collected", function()
		assert.are.equal("a", socketchannel.channel { host = "127.0.0.1", port = port }:request("a\n", line))
		wait_for(function()
			collectgarbage()
			return hangups == 1
		end)
	end)

	it("follows an auth that changes the host", function()
		local logins = 0
		local channel = socketchannel.channel { host = "127.0.0.1", port = port, auth = function(self)
			logins = logins + 1
			if logins == 1 then self:changehost("127.0.0.1", port) end
		end }
		assert.are.same({ "a", 2 }, { channel:request("a\n", line), logins })
		channel:close()
	end)
end)
