local skynet = require "skynet"
local mysql = require "skynet.db.mysql"
local service = require "skynet.service"
local socket_error = require("skynet.socketchannel").error
local t = require "support"
local same, fails = t.same, t.fails

local function options(extra)
	extra = extra or {}
	extra.port, extra.user, extra.password, extra.database = t.port, "player", extra.password or "secret", "game"
	return extra
end

t.main(function()
	local connects = 0
	local admin = mysql.connect(options())
	local db = mysql.connect(options { on_connect = function(fresh)
		connects = connects + 1
		skynet.sleep(1)
		fresh:query("set @connects = " .. connects)
	end })
	local function id_of(connection) return connection:query "select connection_id() id"[1].id end
	local function session(id) return admin:query("select info i, id from information_schema.processlist where id = " .. id)[1] end
	local function drop(id)
		admin:query("kill " .. id)
		t.eventually(function() return not session(id) end)
	end

	fails("failed (errno:1045, msg:Access denied", mysql.connect, options { password = "wrong" })
	fails("Unknown character set: 'klingon'", mysql.connect, options { charset = "klingon" })
	fails("must be the name of a character set", mysql.connect, options { charset = "utf8; do 0" })
	fails("certificate signed by unknown authority", mysql.connect, options { tls = true })
	local secure = mysql.connect(options { tls = { ca = t.ca } })
	assert(secure:query "show status like 'Ssl_version'"[1].Value:find "^TLS")
	drop(id_of(secure))
	same("{affected_rows=0 insert_id=0 server_status=2 warning_count=1}", secure:query "do 1 / 0")

	local echo = db:prepare "select ? v"
	fails("invalid parameter type table for parameter 1", db.execute, db, echo, {})
	fails("the statement was not prepared: ", db.execute, db, db:prepare "nonsense")
	same('{1={d=1.5 t="10:20:30"}}', db:execute(db:prepare "select 1.50 d, time '10:20:30' t"))
	local cut_short = db:query "select (select 1 union select n) x from (select 1 n union select 2) t"
	same("true 1242", cut_short.badresult, cut_short.errno)
	-- A row of more than one packet begins with the byte that otherwise ends the rows.
	local long = db:query "select repeat('x', 20000000) v; do 0"
	same("20000000 0", #long[1][1].v, long[2].affected_rows)
	assert(db:execute(echo, long[1][1].v)[1].v == long[1][1].v)
	assert(db:query "create table counts (n int); insert into counts values (0); create database other".multiresultset)
	assert(t.raised(secure.query, secure, "load data local infile 'mysql.lua' into table counts") == socket_error)

	-- Dropped while idle: on_connect comes first, and the database, autocommit and statements stay.
	db:query "use other"
	db:query "set autocommit = 0"
	drop(id_of(db))
	local first, second = t.begin(db.query, db, "select @connects c, database() d, @@autocommit a"), t.begin(db.execute, db, echo, 7)
	same('true {1={a=0 c=2 d="other"}}', first())
	same("true {1={v=7}}", second())
	db:query "set autocommit = 1"
	db:query "use game"

	local id = id_of(db)
	db:query "begin; update counts set n = 100"
	drop(id)
	fails("and with it the open transaction", db.query, db, "commit")
	same("{1={n=0}}", db:query "select n from counts")

	-- Lost during a request: it raises, is not repeated, and takes those behind it along.
	id = id_of(db)
	local cut = t.begin(db.query, db, "update counts set n = n + 1; select sleep(60)")
	local behind = t.begin(db.query, db, "update counts set n = n + 1")
	t.eventually(function() return session(id).i == "select sleep(60)" end)
	drop(id)
	assert(select(2, cut()) == socket_error and select(2, behind()) == socket_error)
	same("{1={n=1}}", db:query "select n from counts")

	local overloads, answered = {}, 0
	local busy = mysql.connect(options { overload = function(state) table.insert(overloads, state) end })
	for i = 1, 1100 do
		skynet.fork(function()
			if busy:query "select @n := coalesce(@n, 0) + 1 n"[1].n == i then answered = answered + 1 end
		end)
	end
	t.eventually(function() return overloads[2] ~= nil end)
	same("1100 {1=true 2=false}", answered, overloads)

	local holder = service.new("holder", function(settings)
		local own = require("skynet.db.mysql").connect(settings)
		require("skynet").dispatch("lua", function() require("skynet").retpack(own:query "select connection_id() id"[1].id) end)
	end, options())
	id = skynet.call(holder, "lua")
	skynet.kill(holder)
	t.eventually(function() return not session(id) end)

	t.server "stop"
	fails("Connect to 127.0.0.1:" .. t.port .. " failed", admin.ping, admin)
	t.server "start"
	same("{1={n=1}} {1={v=8}}", admin:query "select n from counts", db:execute(echo, 8))
end)
