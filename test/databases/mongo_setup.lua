local mongo = require "skynet.db.mongo"
local t = require "support"

t.main(function()
	local address = "127.0.0.1:" .. t.port
	local client = mongo.client { uri = "mongodb://" .. address .. "/?directConnection=true" }
	t.same("1", client:runCommand("replSetInitiate", { _id = "games", members = { { _id = 0, host = address } } }).ok)
	t.eventually(function() return client:runCommand "hello".isWritablePrimary end)
	t.same("1", client.admin:runCommand("createUser", "player", "pwd", "secret", "roles", { "root" }).ok)
end)
