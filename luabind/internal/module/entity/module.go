package entity

import (
	"strconv"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/host"
	"luanet/luabind/internal/host/pack"
	"luanet/luabind/internal/lua/vm"
	"luanet/luabind/internal/module/entity/store"
)

// Library is luanet.entity, which lualib/types/luanet.entity.lua describes.
var Library = &vm.Library{Name: "entity", Flat: "call send", Functions: vm.Functions{
	"call": call, "send": send, "running": isRunning, "load": load, "save": save, "idle": idle,
}}

// idSpace keeps the usual ids off the heap.
type idSpace [48]byte

// A client is what one service keeps.
type client struct {
	kinds []*kind
	// life is nil unless the service is an entity.
	life *life
}

func (c *client) References(visit func(lua.LValue)) {
	if c.life != nil && c.life.state != nil {
		visit(c.life.state)
	}
}

func checkKind(L *lua.LState) *kind {
	c := vm.Local[client](vm.RuntimeOf(L))
	name, isString := vm.Arg(L, 1).(lua.LString)
	if !isString {
		vm.TypeError(L, 1, "string")
	}
	for _, k := range c.kinds {
		if k.name == string(name) {
			return k
		}
	}
	k, err := all.Of(host.Of(L).Node()).kind(string(name))
	if err != nil {
		vm.Raise(L, "%v", err)
	}
	c.kinds = append(c.kinds, k)
	return k
}

func checkID(L *lua.LState, space []byte) []byte {
	switch value := vm.Arg(L, 2).(type) {
	case lua.LString:
		if err := store.CheckID(len(value)); err != nil {
			vm.ArgError(L, 2, "%v", err)
		}
		return append(space, value...)
	case vm.Int, lua.LNumber:
		return strconv.AppendInt(space, vm.CheckInteger(L, 2), 10)
	}
	vm.TypeError(L, 2, "string or integer")
	return nil
}

// describe names the entity of the first two arguments.
func describe(L *lua.LState) string {
	return "entity " + store.Key{Kind: vm.CheckString(L, 1), ID: string(checkID(L, nil))}.String()
}

// submit takes (kind, id, values...). It returns the session of a call.
func submit(L *lua.LState, s *host.Service, purpose purpose) (session int32) {
	var space idSpace
	k, id := checkKind(L), checkID(L, space[:0])
	payload, size := s.PackArgs(L, 3)
	if purpose != toSend {
		session = s.NewCall(L, payload)
	}
	m := core.NewMessage(s.Handle(), core.TypeLua, session, payload, size)
	m.Mark()
	sh := &k.shards[shardOf(id)]
	var err error
	if sh.mu.Lock(); sh.direct && purpose != toAsk {
		err = sh.admit(id, &m, s.Worker())
	} else {
		_, nested := s.Warden().(*life)
		err = sh.route.submit(&letter{message: m, id: string(id), purpose: purpose, nested: nested})
	}
	if sh.mu.Unlock(); err != nil {
		vm.Raise(L, "cannot send to %s: %v", describe(L), err)
	}
	return session
}

func call(L *lua.LState) int {
	s := host.Of(L)
	if l, _ := s.Warden().(*life); l != nil {
		l.checkNotStuck(L)
	}
	return s.AwaitCall(L, submit(L, s, toCall), answered)
}

// checkNotStuck raises if a start function calls its own entity, which waits for that very function.
func (l *life) checkNotStuck(L *lua.LState) {
	if e := l.entity; l.service.InStart() && checkKind(L) == e.shard.kind && string(checkID(L, nil)) == e.id {
		vm.Raise(L, "%s cannot call itself while it starts", describe(L))
	}
}

func answered(L *lua.LState) int {
	return host.Of(L).EndCall(L, vm.Arg(L, 3), func() string { return describe(L) })
}

func send(L *lua.LState) int {
	submit(L, host.Of(L), toSend)
	return 0
}

func isRunning(L *lua.LState) int {
	k, id := checkKind(L), checkID(L, nil)
	sh := &k.shards[shardOf(id)]
	sh.mu.Lock()
	known, running := sh.direct, sh.isRunning(id)
	sh.mu.Unlock()
	if known {
		return vm.Return(L, lua.LBool(running))
	}
	L.SetTop(2)
	s := host.Of(L)
	return s.AwaitCall(L, submit(L, s, toAsk), answered)
}

func checkLife(L *lua.LState, function string) *life {
	l, _ := host.Of(L).Warden().(*life)
	if l == nil {
		vm.Raise(L, "entity.%s works only in a service that entity.call or entity.send has started", function)
	}
	return l
}

type loaded struct {
	record store.Record
	err    error
}

// await suspends the task until begin's work is done, which it reports by calling done once.
func await[T any](L *lua.LState, l *life, begin func(done func(T))) T {
	s, k := host.Of(L), l.entity.shard.kind
	reply := s.Request(L, func(session int32) {
		begin(func(result T) { k.keeper.respond(s.Handle(), session, &result, 0) })
	})
	if reply.Failure != nil {
		vm.Raise(L, "%s", reply.Failure.Reason)
	}
	return *reply.Payload.(*T)
}

func load(L *lua.LState) int {
	l, defaults := checkLife(L, "load"), vm.Opt(L, 1, vm.CheckTable, nil)
	if l.state == nil {
		got := await(L, l, func(done func(loaded)) {
			l.entity.fetch(func(record store.Record, err error) { done(loaded{record, err}) })
		})
		state, err := vm.NewTable(0, 0), got.err
		if err == nil && got.record.Version != 0 {
			state, err = decode(L, got.record.Data)
		}
		if err != nil {
			vm.Raise(L, "cannot load entity %v: %v", l.entity.key(), err)
		}
		if l.state == nil { // or another task was quicker
			vm.Local[client](vm.RuntimeOf(L)).life = l
			l.adopt(state, got.record)
		}
	}
	if defaults != nil {
		// A copy, so that the state shares no table with the caller's.
		pack.Decode(L, pack.EncodeForExport(L, []lua.LValue{defaults}))
		vm.ForEach(vm.CheckTable(L, L.GetTop()), func(key, value lua.LValue) {
			if vm.Get(l.state, key) == lua.LNil {
				vm.Set(l.state, key, value)
			}
		})
	}
	return vm.Return(L, l.state)
}

func save(L *lua.LState) int {
	l := checkLife(L, "save")
	if l.state == nil {
		vm.Raise(L, "entity.save has nothing to save before entity.load")
	}
	if value := vm.Arg(L, 1); value != lua.LNil && value != lua.LValue(l.state) {
		vm.ArgError(L, 1, "it saves the table that entity.load returned, and no other")
	}
	record := encode(L, l.state)
	if err := await(L, l, func(done func(error)) { l.save(record, false, done) }); err != nil {
		vm.Raise(L, "cannot save entity %v: %v", l.entity.key(), err)
	}
	return 0
}

func idle(L *lua.LState) int {
	l, ticks := checkLife(L, "idle"), int64(0)
	if vm.Arg(L, 1) != lua.LFalse {
		if ticks = vm.CheckInteger(L, 1); ticks < 1 {
			vm.ArgError(L, 1, "at least 1 tick, or false for never; got %d", ticks)
		}
	}
	l.idle = ticks
	l.locked(func(e *entity) {
		if e.phase == running {
			l.watchIdle()
		}
	})
	return 0
}
