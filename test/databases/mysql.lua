local mysql = require "skynet.db.mysql"
local t = require "support"
local show = t.show

t.main(function()
	local options = { host = "127.0.0.1", port = t.port, user = "player", password = "secret", database = "game" }
	show("the server's charset", mysql.connect(options):query "select @@character_set_client = @@global.character_set_client as same")
	options.charset = "utf8mb4"
	function options.on_connect(db) db:query "set @greeting = 'hello'" end
	local db = mysql.connect(options)
	show("on_connect", db:query "select @greeting, @@character_set_client as charset", db:server_ver():match "^%d+%." ~= nil)
	db:query "drop table if exists heroes; drop procedure if exists both_ways"
	show("create", db:query [[create table heroes (id bigint primary key auto_increment, name varchar(20) unique, alive tinyint(1),
		speed float, luck double, gold decimal(10, 2), born datetime, day date, spent time, era year, bag blob, flags bit(8),
		kind enum('a', 'b'), big bigint unsigned) charset utf8mb4]])
	show("insert", db:query [[insert into heroes values (null, 'kit', 2, 1.1, 0.1, 12.5, '2020-01-02 03:04:05', '2020-01-02',
		'10:20:30', 2020, x'00ff', 5, 'b', 18446744073709551615)]])
	show("several", db:query "insert into heroes (id, name) values (1152921504606846977, 'mia'), (null, '\u{1f600}')")
	show("select", db:query "select * from heroes order by id")
	show("no rows", db:query "select * from heroes where id = 0", db:query "select count(*) n, sum(gold) g, null z, 1 n2, 2 n2 from heroes")
	show("update", db:query "update heroes set alive = 2", db:query "insert ignore into heroes (id) values (1)")
	show("errors", db:query "select nothing", db:query "insert into heroes (id) values (1)", db:query "")
	show("multiple", db:query "set @a = 1; select @a a; update heroes set alive = 1 where id = 1; select 2 b from heroes where 0; do 0")
	show("multiple, then an error", db:query "select 1 a; set @b = 1; select nothing; select 3")
	show("a status, then an error", db:query "do 0; select nothing")
	show("transaction", db:query "begin", db:query "delete from heroes", db:query "rollback", db:query "select count(*) n from heroes")
	show("ping", db:ping())
	local awkward = "a'b\"c\\d\0e\n\r\t\b\26%_"
	show("quote", mysql.quote_sql_str(awkward), db:query("select " .. mysql.quote_sql_str(awkward) .. " s")[1].s == awkward)

	local find = db:prepare "select id, name, alive, speed, luck, born, day, bag, big from heroes where id >= ? and name <> ? order by id"
	show("prepare", type(find.prepare_id), find.param_count, find.field_count, find.warning_count, find.params, find.fields)
	show("execute", db:execute(find, 1, "mia"), db:execute(find, 1 << 62, ""))
	local add = db:prepare "insert into heroes (id, name, alive, luck, bag) values (?, ?, ?, ?, ?)"
	show("parameters", db:execute(add, -(1 << 60) - 1, "noa", true, 0.25, nil), db:execute(find, math.mininteger, "kit")[1])
	show("its errors", db:execute(add, 1, "x", false, 0, ""), db:prepare "select nothing", t.raised(db.execute, db, add, 1))
	db:query "create procedure both_ways(n int) begin select n a; select n + 1 b; end"
	local called = db:execute(db:prepare "call both_ways(?)", 4)
	show("call", db:query "call both_ways(1)", called.mulitresultset, table.unpack(called))
	show("reset and close", db:stmt_reset(add), db:stmt_close(add), db:execute(add, 9, "x", false, 0, "").errno)
	db:set_compact_arrays(true)
	show("compact", db:query "select 1, null, 'c'", db:execute(find, 1 << 60, "mia"))
	db:disconnect()
	show("closed", (pcall(function() db:ping() end)))
end)
