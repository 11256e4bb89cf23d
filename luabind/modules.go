package luabind

import (
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/admin"
	"luanet/luabind/internal/bson"
	"luanet/luabind/internal/cjson"
	"luanet/luabind/internal/crypt"
	"luanet/luabind/internal/db/mongo"
	"luanet/luabind/internal/db/mysql"
	"luanet/luabind/internal/db/redis"
	"luanet/luabind/internal/dns"
	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lfs"
	"luanet/luabind/internal/lpeg"
	"luanet/luabind/internal/ltls"
	"luanet/luabind/internal/network"
	"luanet/luabind/internal/pb"
	"luanet/luabind/internal/remote"
	"luanet/luabind/internal/shared"
	"luanet/luabind/internal/sproto"
	"luanet/luabind/internal/usage"
	"luanet/luabind/internal/web"
)

// nativeModules returns the modules that are written in Go, by the names that require takes.
func nativeModules() map[string]lua.LGFunction {
	return map[string]lua.LGFunction{
		"skynet.datasheet.core":  shared.OpenSheet,
		"skynet.db.mongo.core":   mongo.Open,
		"skynet.db.mysql.core":   mysql.Open,
		"skynet.db.redis.core":   redis.Open,
		"skynet.memory":          usage.OpenMemory,
		"skynet.multicast.core":  shared.OpenMulticast,
		"skynet.profile":         usage.OpenProfile,
		"skynet.sharedata.core":  shared.OpenData,
		"skynet.sharetable.core": shared.OpenTable,
		"skynet.stm":             shared.OpenSTM,

		"bson":                bson.Open,
		"cjson":               cjson.Open,
		"cjson.safe":          cjson.OpenSafe,
		"cluster.core":        remote.Open,
		"http.core":           web.Open,
		"luanet.inspect":      admin.OpenInspect,
		"lfs":                 lfs.Open,
		"lpeg":                lpeg.Open,
		"md5":                 crypt.OpenMD5,
		"md5.core":            crypt.OpenMD5,
		"pb":                  perNode((*pb.Node).Open),
		"pb.buffer":           pb.OpenBuffer,
		"pb.conv":             pb.OpenConv,
		"pb.slice":            pb.OpenSlice,
		"pb.unsafe":           perNode((*pb.Node).OpenUnsafe),
		"protoc.core":         pb.OpenCompiler,
		"skynet.crypt":        crypt.Open,
		"ltls.c":              host.Opener(ltls.Library),
		"skynet.dns.core":     host.Opener(dns.Library),
		"skynet.netpack":      host.Opener(network.Netpack),
		"skynet.socket.base":  host.Opener(network.Socket),
		"skynet.socketdriver": host.Opener(network.Driver),
		"sproto.core":         perNode((*sproto.Slots).Open),
	}
}

// perNode opens a module with the one T that all services of the node share.
func perNode[T any](open func(*T, *lua.LState) int) lua.LGFunction {
	return func(L *lua.LState) int { return open(host.Shared[T](host.Of(L).Node(), nil), L) }
}
