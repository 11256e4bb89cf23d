package luabind

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/module/bson"
	"luanet/luabind/internal/module/cjson"
	"luanet/luabind/internal/module/client"
	"luanet/luabind/internal/module/cluster"
	"luanet/luabind/internal/module/cron"
	"luanet/luabind/internal/module/crypt"
	"luanet/luabind/internal/module/crypto"
	"luanet/luabind/internal/module/datasheet"
	"luanet/luabind/internal/module/db/mongo"
	"luanet/luabind/internal/module/db/mysql"
	"luanet/luabind/internal/module/db/redis"
	"luanet/luabind/internal/module/dns"
	"luanet/luabind/internal/module/entity"
	"luanet/luabind/internal/module/http"
	"luanet/luabind/internal/module/kcp"
	"luanet/luabind/internal/module/lfs"
	"luanet/luabind/internal/module/lpeg"
	"luanet/luabind/internal/module/ltls"
	"luanet/luabind/internal/module/md5"
	"luanet/luabind/internal/module/memory"
	"luanet/luabind/internal/module/metrics"
	"luanet/luabind/internal/module/multicast"
	"luanet/luabind/internal/module/pb"
	"luanet/luabind/internal/module/profile"
	"luanet/luabind/internal/module/sharedata"
	"luanet/luabind/internal/module/sharetable"
	"luanet/luabind/internal/module/skiplist"
	"luanet/luabind/internal/module/socket"
	"luanet/luabind/internal/module/sproto"
	"luanet/luabind/internal/module/stm"
	"luanet/luabind/internal/module/zlib"
	"luanet/luabind/internal/tool/admin"
)

var (
	schemas host.Part[pb.Node]
	slots   host.Part[sproto.Slots]
)

// nativeModules returns the modules that are written in Go, by the names that require takes.
func nativeModules() map[string]lua.LGFunction {
	return map[string]lua.LGFunction{
		"skynet.datasheet.core":  datasheet.Open,
		"skynet.db.mongo.core":   mongo.Open,
		"skynet.db.mysql.core":   mysql.Open,
		"skynet.db.redis.core":   redis.Open,
		"skynet.memory":          memory.Open,
		"skynet.multicast.core":  multicast.Open,
		"skynet.profile":         profile.Open,
		"skynet.sharedata.core":  sharedata.Open,
		"skynet.sharetable.core": sharetable.Open,
		"skynet.stm":             stm.Open,

		"bson":                bson.Open,
		"cjson":               cjson.Open,
		"cjson.safe":          cjson.OpenSafe,
		"client.crypt":        crypt.Open,
		"client.socket":       host.Opener(client.Socket),
		"cluster.core":        cluster.Open,
		"http.core":           http.Open,
		"luanet.cron.core":    host.Opener(cron.Library),
		"luanet.crypto.core":  host.Opener(crypto.Library),
		"luanet.inspect":      admin.OpenInspect,
		"luanet.metrics":      metrics.Open,
		"lfs":                 lfs.Open,
		"lkcp":                host.Opener(kcp.Library),
		"lutil":               host.Opener(kcp.Utilities),
		"skiplist.c":          skiplist.Open,
		"zlib":                host.Opener(zlib.Library),
		"lpeg":                lpeg.Open,
		"md5":                 md5.Open,
		"md5.core":            md5.Open,
		"pb":                  perNode(&schemas, (*pb.Node).Open),
		"pb.buffer":           pb.OpenBuffer,
		"pb.conv":             pb.OpenConv,
		"pb.slice":            pb.OpenSlice,
		"pb.unsafe":           perNode(&schemas, (*pb.Node).OpenUnsafe),
		"protoc.core":         pb.OpenCompiler,
		"skynet.crypt":        crypt.Open,
		"luanet.entity":       host.Opener(entity.Library),
		"ltls.c":              host.Opener(ltls.Library),
		"skynet.dns.core":     host.Opener(dns.Library),
		"skynet.netpack":      host.Opener(socket.Netpack),
		"gate.core":           host.Opener(socket.Gate),
		"skynet.socket.base":  host.Opener(socket.Socket),
		"skynet.socketdriver": host.Opener(socket.Driver),
		"sproto.core":         perNode(&slots, (*sproto.Slots).Open),
	}
}

// perNode opens a module with the one T that all services of the node share.
func perNode[T any](part *host.Part[T], open func(*T, *lua.LState) int) lua.LGFunction {
	return func(L *lua.LState) int { return open(part.Of(host.Of(L).Node()), L) }
}
