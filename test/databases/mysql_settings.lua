-- What a connection keeps when it is replaced.
local mysql = require "skynet.db.mysql"
local t = require "support"
local same, fails = t.same, t.fails

local function connect(extra)
	extra = extra or {}
	extra.port, extra.user, extra.password = t.port, "player", "secret"
	return mysql.connect(extra)
end

local function must(db, sql)
	local result = db:query(sql)
	return result.badresult and error(result.err, 2) or result
end

t.main(function()
	local admin = connect { charset = "utf8mb4" }
	local function drop(db)
		local id = must(db, "select connection_id() id")[1].id
		must(admin, "kill " .. id)
		t.eventually(function() return not admin:query("select id from information_schema.processlist where id = " .. id)[1] end)
	end
	for _, name in ipairs { "east", "west", "`süd`", "doomed" } do
		must(admin, ("create database %s; create table %s.gold (n int)"):format(name, name))
	end
	local function gold(name) return must(admin, ("select group_concat(n order by n) n from %s.gold"):format(name))[1].n end

	-- autocommit is kept against the server's default, and against on_connect.
	must(admin, "set global autocommit = 0")
	local manual = connect { database = "east" }
	same("{1={a=0}}", must(manual, "select @@autocommit a"))
	must(manual, "set autocommit = 1")
	drop(manual)
	must(manual, "insert into gold values (1)")
	must(admin, "set global autocommit = 1")
	local began_in = {}
	local db = connect { database = "east", on_connect = function(fresh)
		table.insert(began_in, must(fresh, "select database() d")[1].d)
		must(fresh, "set autocommit = 0, @own = 1, div_precision_increment = " .. #began_in)
	end }
	must(db, "set autocommit = 1; /* not alone */ use west")
	drop(db)
	must(db, "insert into gold values (2)")
	same('"1" "2" {1="east" 2="east"} {1={d=2}}', gold "east", gold "west", began_in, must(db, "select @@div_precision_increment d"))

	-- So is each kind of variable, however it was set.
	must(db, "create procedure go_north() set time_zone = '+05:30'")
	for _, sql in ipairs {
		"call go_north()", "set names latin1 collate latin1_bin", "set character_set_results = null", "set sql_mode = ''",
		"set session transaction isolation level serializable", "set foreign_key_checks = 0, long_query_time = 1.5",
		"set @@session.sql_select_limit = 77", "set insert_id = 500",
		-- These are for one transaction or one statement, or for other sessions.
		"set transaction read only", "begin", "commit", "/*M! set statement sql_select_limit = 5 for */ do 0", "set global long_query_time = 9",
	} do must(db, sql) end
	local function variables()
		local all = {}
		for _, row in ipairs(must(db, [[show session variables where variable_name rlike
			'^(time_zone|character_set|collation|sql_mode|sql_select|foreign_key|long_query)|isolation|^t.*read_only']])) do
			all[#all + 1] = row.Variable_name .. "=" .. tostring(row.Value)
		end
		return table.concat(all, "\n")
	end
	local before = variables()
	assert(before:find "latin1_bin" and before:find "SERIALIZABLE" and before:find "05:30", before)
	for _ = 1, 2 do
		drop(db)
		assert(variables() == before, variables())
	end
	same("{1={i=0}}", must(db, "select @@insert_id i"))
	same("{affected_rows=0 insert_id=0 server_status=2 warning_count=0}", must(db, "set time_zone = '+01:00'"))

	-- A statement keeps the database, the mode and the character set of its prepare.
	db = connect { database = "east", charset = "utf8mb4" }
	local add, meaning = db:prepare "insert into gold values (?)", db:prepare "select 'a' || 'b' o, char_length('é') c"
	must(db, "use `süd`")
	local add_south = db:prepare "insert into gold values (?)"
	must(db, "use doomed")
	local add_doomed = db:prepare "insert into gold values (?)"
	must(db, "use west; set names latin1; set sql_mode = 'PIPES_AS_CONCAT'")
	must(admin, "drop database doomed")
	for n = 3, 4 do
		drop(db)
		same("1 1 1049", db:execute(add, n).affected_rows, db:execute(add_south, n).affected_rows, db:execute(add_doomed, n).errno)
		same("{1={c=1 o=0}}", db:execute(meaning))
		same('{1={c=2 d="west" o="ab"}}', must(db, "select 'a' || 'b' o, char_length('é') c, database() d"))
	end
	same('"1,3,4" "2" "3,4"', gold "east", gold "west", gold "`süd`")

	-- No request runs in another database because its own is gone.
	must(admin, "create database doomed")
	must(db, "use doomed")
	drop(db)
	must(admin, "drop database doomed")
	for _ = 1, 2 do fails("errno:1049", db.query, db, "insert into gold values (5)") end
	must(admin, "create database doomed")
	same('{1={d="doomed"}}', must(db, "select database() d"))

	-- A variable that the server no longer takes fails one request.
	must(admin, "create user guest@'127.0.0.1'; grant super on *.* to guest@'127.0.0.1'")
	local guest = mysql.connect { port = t.port, user = "guest" }
	must(guest, "set sql_log_bin = 0, time_zone = '+02:00'")
	must(admin, "revoke all, grant option from guest@'127.0.0.1'")
	drop(guest)
	fails("errno:1227", guest.ping, guest)
	same('{1={z="+02:00"}}', must(guest, "select @@time_zone z"))

	-- The log tells of each of these losses, and of no other.
	for _, sql in ipairs {
		"set @mine = 1", "create temporary table scratch (n int)", "select get_lock('door', 0)", "lock tables east.gold read",
	} do
		must(db, sql)
		drop(db)
		db:ping()
	end

	-- As in skynet, a number from query is what tonumber makes of the server's text.
	must(db, "create table numbers (f float, d double, d0 double(20, 0), d2 double(20, 2), c0 decimal(20, 0), c2 decimal(20, 2))")
	for _, number in ipairs { "0", "3", "-2.5", "1234567", "999999999999999", "1e15", "1234567890123456" } do
		must(db, "insert into numbers values (" .. number:rep(6, ", ") .. ")")
	end
	for _, column in ipairs { "f", "d", "d0", "d2", "c0", "c2" } do
		for _, row in ipairs(must(db, ("select %s value, concat(%s) text from numbers"):format(column, column))) do
			local expected = tonumber(row.text)
			assert(row.value == expected and math.type(row.value) == math.type(expected), column .. " " .. row.text)
		end
	end
end)
