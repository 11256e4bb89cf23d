package main

import (
	"slices"
	"strings"
)

// A topic is one page of the reference.
type topic struct {
	file, title string
	modules     string // separated by spaces
}

var topics = []topic{
	{"skynet", "Services and messages", "skynet skynet.manager skynet.queue skynet.coroutine skynet.service skynet.snax skynet.multicast globals"},
	{"luanet", "What luanet adds", "luanet luanet.entity luanet.metrics"},
	{"testing", "Tests", "testing"},
	{"shared", "Shared data", "skynet.sharedata skynet.sharetable skynet.datasheet skynet.datasheet.builder skynet.datasheet.dump " +
		"skynet.datacenter skynet.stm skynet.sharemap"},
	{"cluster", "Other nodes", "skynet.cluster skynet.harbor"},
	{"network", "Sockets and gates", "skynet.socket skynet.socketchannel skynet.dns snax.gateserver snax.loginserver snax.msgserver " +
		"skynet.netpack skynet.socketdriver lkcp lutil client.socket"},
	{"http", "HTTP, WebSocket and TLS", "http.websocket http.httpc http.httpd http.url http.sockethelper http.tlshelper ltls.c"},
	{"databases", "Databases", "skynet.db.redis skynet.db.redis.cluster skynet.db.redis.crc16 skynet.db.mysql skynet.db.mongo bson"},
	{"formats", "Message formats", "cjson cjson.safe sproto sprotoloader sprotoparser pb protoc pb.buffer pb.slice pb.conv pb.io pb.unsafe zlib"},
	{"crypto", "Cryptography", "luanet.crypto skynet.crypt client.crypt md5 md5.core"},
	{"utilities", "Patterns, files and rankings", "lpeg re lfs skiplist.c"},
	{"runtime", "Below the services", "skynet.memory skynet.profile skynet.codecache skynet.debug skynet.inject skynet.injectcode " +
		"skynet.remotedebug snax.interface snax.hotfix skynet.mqueue skynet.require skynet.core"},
}

// globalsTitles are for the files that declare globals, and no module.
var globalsTitles = map[string]string{"globals": "Globals of a service", "testing": "Globals of a test file"}

// parts are the modules that only lualib and the built-in services require, beside those named *.core and *.base.
var parts = strings.Fields(`
	http.deadline http.internal http.leftover http.stream http.tlscontext http.transport http.websocket.handshake ltls.init.c
	luanet.assert luanet.console luanet.cron luanet.datasource luanet.inspect luanet.log luanet.provenance luanet.suite
	luanet.supervise luanet.test luanet.tester luanet.waiters
	skynet.db.mongo.collection skynet.db.mongo.cursor skynet.db.redis.keys skynet.db.redis.subscriptions
	skynet.request skynet.socketchannel.link`)

func isPart(module string) bool {
	return strings.HasSuffix(module, ".core") || strings.HasSuffix(module, ".base") || slices.Contains(parts, module)
}
