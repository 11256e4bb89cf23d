package host

import (
	"log/slog"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/host/pack"
	"luanet/luabind/internal/lua/vm"
)

// hostModules are the native modules on which lualib builds skynet's API.
var hostModules map[string]lua.LGFunction

func init() {
	hostModules = map[string]lua.LGFunction{
		"skynet.base": openSkynet, "skynet.codecache": openCodeCache,
		"luanet.core": Opener(coreLibrary), "luanet.base": Opener(luanetLibrary), "luanet.log": Opener(logLibrary),
	}
}

// Opener makes a module of a library.
func Opener(library *vm.Library) lua.LGFunction {
	return func(L *lua.LState) int { return vm.Return(L, library.New()) }
}

func openSkynet(L *lua.LState) int {
	skynet := skynetLibrary.New()
	vm.SetString(skynet, "cache", codeCacheLibrary.New())
	return vm.Return(L, skynet)
}

// openCodeCache gives the same table as skynet.cache.
func openCodeCache(L *lua.LState) int {
	skynet := vm.Apply(L, vm.GetString(Of(L).rt.Globals, "require"), lua.LString("skynet.base"))
	return vm.Return(L, vm.Index(L, skynet, lua.LString("cache")))
}

// skynetLibrary is the part of the skynet module that is written in Go. lualib/skynet.lua adds the rest.
var skynetLibrary = &vm.Library{
	Name: "skynet",
	Flat: "call send ret retpack sleep yield wait wakeup timeout fork self now",
	Functions: vm.Functions{
		"send": skynetSend, "rawsend": skynetRawSend, "call": callFunction(false), "rawcall": skynetRawCall, "redirect": skynetRedirect,
		"ret": skynetRet, "retpack": skynetRetPack, "response": skynetResponse, "ignoreret": skynetIgnoreRet,
		"_add_protocol": coreAddProtocol, "context": skynetContext, "genid": skynetGenID, "term": skynetTerm, "dispatch_message": skynetDispatchMessage,
		"dispatch_unknown_request":  swapFallback(func(r *rareState) *lua.LValue { return &r.unknownRequest }),
		"dispatch_unknown_response": swapFallback(func(r *rareState) *lua.LValue { return &r.unknownResponse }),

		"fork": skynetFork, "timeout": skynetTimeout, "sleep": skynetSleep, "yield": skynetYield,
		"wait": skynetWait, "wakeup": skynetWakeup, "killthread": skynetKillThread,

		"start": skynetStart, "init": skynetInit, "exit": skynetExit, "memlimit": skynetMemLimit,
		"self": skynetSelf, "address": skynetAddress, "localname": skynetLocalName, "harbor": skynetHarbor,
		"getenv": skynetGetenv, "setenv": skynetSetenv, "error": skynetError,
		"now": skynetNow, "time": skynetTime, "starttime": skynetStartTime, "hpc": skynetHPC,

		"stat": skynetStat, "task": skynetTask, "trace": skynetTrace, "tracetag": skynetTraceTag,
		"tracelog": skynetTraceLog, "traceproto": skynetTraceProto, "trace_timeout": skynetTraceTimeout,
	},
	Constants: map[string]lua.LValue{
		"pack": pack.Pack, "packstring": pack.PackString, "unpack": pack.Unpack, "tostring": pack.ToString, "trash": pack.Trash,
		"init_service": initService,

		"PTYPE_TEXT": vm.Integer(int64(core.TypeText)), "PTYPE_RESPONSE": vm.Integer(int64(core.TypeResponse)),
		"PTYPE_MULTICAST": vm.Integer(int64(core.TypeMulticast)), "PTYPE_CLIENT": vm.Integer(int64(core.TypeClient)),
		"PTYPE_SYSTEM": vm.Integer(int64(core.TypeSystem)), "PTYPE_HARBOR": vm.Integer(int64(core.TypeHarbor)),
		"PTYPE_SOCKET": vm.Integer(int64(core.TypeSocket)), "PTYPE_ERROR": vm.Integer(int64(core.TypeError)),
		"PTYPE_QUEUE": vm.Integer(int64(core.TypeQueue)), "PTYPE_DEBUG": vm.Integer(int64(core.TypeDebug)),
		"PTYPE_LUA": vm.Integer(int64(core.TypeLua)), "PTYPE_SNAX": vm.Integer(int64(core.TypeSnax)),
		"PTYPE_TRACE": vm.Integer(int64(core.TypeTrace)),
	},
}

// coreLibrary is for lualib and the built-in services alone.
var coreLibrary = &vm.Library{Name: "core", Functions: vm.Functions{
	"launch_ward": coreLaunchWard, "has_service": coreHasService,
	"launch": coreLaunch, "kill": coreKill, "abort": coreAbort, "monitor": coreMonitor, "watch": coreWatch,
	"resolve": coreResolve, "bind": coreBind, "bind_global": coreBindGlobal, "await_global": coreAwaitGlobal,
	"redirect": coreRedirect, "request": coreRequest, "timer": coreTimer, "callback": coreCallback, "record": coreRecord,
	"root": coreRoot, "wait_idle": coreWaitIdle, "wait_busy": coreWaitBusy, "init_all": coreInitAll, "use": coreUse, "on_farewell": coreOnFarewell,
	"offer": coreOffer, "await_mailbox": coreAwaitMailbox,
}}

var luanetLibrary = &vm.Library{Name: "luanet", Functions: vm.Functions{
	"call_within": callFunction(true), "interrupt": luanetInterrupt, "on_stop": luanetOnStop, "stop": luanetStop,
	"on_drain": luanetOnDrain, "stopping": luanetStopping, "fields": luanetFields,
}}

var logLibrary = &vm.Library{Name: "log", Functions: vm.Functions{
	"debug": logAt(slog.LevelDebug), "info": logAt(slog.LevelInfo), "warn": logAt(slog.LevelWarn), "error": logAt(slog.LevelError),
}}
