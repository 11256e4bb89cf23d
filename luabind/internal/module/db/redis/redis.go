// Package redis is the part of skynet.db.redis that talks to the server, on go-redis.
package redis

import (
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
	"luanet/luabind/internal/module/db"
)

const defaultPort = 6379

// Open pushes skynet.db.redis.core.
var Open = host.Opener(&vm.Library{Name: "redis", Functions: vm.Functions{"connect": connect, "watch": watch}})

var connectionClass = &vm.Class{
	Name:        "redis.connection",
	Methods:     vm.Functions{"call": call, "pipeline": pipeline, "close": closeConnection},
	Metamethods: vm.Functions{"__gc": closeConnection},
}

// A command is a name in capitals, and its arguments. All are strings.
type command []any

func (c command) name() string { return c[0].(string) }

func checkLine(L *lua.LState) *db.Line { return vm.CheckObject[*db.Line](L, 1, "redis connection") }

func connect(L *lua.LState) int {
	options := db.CheckOptions(L, 1)
	s := &session{target: targetOf(options)}
	line := db.NewLine(L, s.label(), s, options.Value("overload"))
	L.Push(connectionClass.New(L, line))
	line.Do(L, []command(nil), 0)
	return 1
}

func closeConnection(L *lua.LState) int {
	checkLine(L).Close()
	return 0
}

// A composer turns Lua values into commands, and counts their bytes.
type composer struct {
	L    *lua.LState
	size int
}

func (c *composer) add(to command, value lua.LValue) command {
	if value == lua.LNil {
		vm.Raise(c.L, "argument %d of the redis command %s is nil", len(to), to.name())
	}
	text := vm.Display(c.L, value)
	c.size += len(text)
	return append(to, text)
}

func (c *composer) addList(to command, list *lua.LTable, from int) command {
	count, counted := vm.ToInteger(codec.Field(c.L, list, lua.LString("n")))
	if !counted {
		count, _ = vm.ToInteger(vm.Len(c.L, list))
	}
	for i := from; i <= int(count); i++ {
		to = c.add(to, codec.Item(c.L, list, i))
	}
	return to
}

// call takes (connection, name, ...) or (connection, name, list), and returns ok and the reply.
func call(L *lua.LState) int {
	line, c := checkLine(L), composer{L: L}
	words := append(make(command, 0, L.GetTop()-1), vm.CheckString(L, 2))
	if list, ok := vm.Arg(L, 3).(*lua.LTable); ok {
		words = c.addList(words, list, 1)
	} else if vm.Arg(L, 3) != lua.LNil {
		for n := 3; n <= L.GetTop(); n++ {
			words = c.add(words, vm.Arg(L, n))
		}
	}
	value, ok := toLua(L, line.Do(L, []command{words}, c.size).([]exchange)[0].reply())
	return vm.Return(L, lua.LBool(ok), value)
}

var outcomeShape = vm.NewShape("ok", "out")

// pipeline takes (connection, list of commands), and returns a list of { ok, out }.
func pipeline(L *lua.LState) int {
	line, list, c := checkLine(L), vm.CheckTable(L, 2), composer{L: L}
	var commands []command
	for item := codec.Item(L, list, 1); item != lua.LNil; item = codec.Item(L, list, len(commands)+1) {
		words, ok := item.(*lua.LTable)
		if !ok || codec.Item(L, words, 1) == lua.LNil {
			vm.Raise(L, "item %d of the pipeline is not a list of a command and its arguments", len(commands)+1)
		}
		commands = append(commands, c.addList(command{strings.ToUpper(vm.Display(L, codec.Item(L, words, 1)))}, words, 2))
	}
	var outcomes []lua.LValue
	for _, e := range line.Do(L, commands, c.size).([]exchange) {
		value, ok := toLua(L, e.reply())
		outcomes = append(outcomes, outcomeShape.New(lua.LBool(ok), value))
	}
	return vm.Return(L, vm.NewList(outcomes))
}

// toLua reports false for an error, and for a list that holds one.
func toLua(L *lua.LState, reply any) (value lua.LValue, ok bool) {
	const itemBytes = 32
	switch reply := reply.(type) {
	case nil:
		return lua.LNil, true
	case string:
		vm.Charge(L, len(reply))
		return lua.LString(reply), true
	case int64:
		return vm.Integer(reply), true
	case error:
		return lua.LString(reply.Error()), false
	case []any:
		vm.Charge(L, len(reply)*itemBytes)
		list, allOK := vm.NewTable(len(reply), 0), true
		for i, item := range reply {
			value, ok := toLua(L, item)
			vm.SetInt(list, int64(i+1), value)
			allOK = allOK && ok
		}
		return list, allOK
	}
	return lua.LString(fmt.Sprintf("a reply of type %T needs protocol 3, which skynet.db.redis does not speak", reply)), false
}
