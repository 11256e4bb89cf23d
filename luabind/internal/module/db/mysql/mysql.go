// Package mysql is the part of skynet.db.mysql that talks to the server, on go-sql-driver/mysql.
package mysql

import (
	"context"
	"database/sql/driver"
	"regexp"

	gomysql "github.com/go-sql-driver/mysql"
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/vm"
	"luanet/luabind/internal/module/db"
)

const (
	defaultPort = 3306
	// maxPacket is the most that a server can be set to take.
	maxPacket = 1 << 30
)

var charsetName = regexp.MustCompile(`^\w+$`)

// Open pushes skynet.db.mysql.core.
var Open = host.Opener(&vm.Library{Name: "mysql", Functions: vm.Functions{"new": newClient}})

// The methods that ask the server take (client, compact, ...). They return nothing if connect must come first.
var clientClass = &vm.Class{
	Name: "mysql.connection",
	Methods: vm.Functions{
		"query": query, "prepare": prepare, "execute": execute, "reset": reset, "ping": ping,
		"connect": connect, "resume": resume, "drop": drop, "forget": forget, "failures": failures, "close": closeClient,
	},
	Metamethods: vm.Functions{"__gc": closeClient},
}

type client struct {
	*db.Line
	session *session
}

func checkClient(L *lua.LState) client { return vm.CheckObject[client](L, 1, "mysql connection") }

func newClient(L *lua.LState) int {
	options, config := db.CheckOptions(L, 1), gomysql.NewConfig()
	s := &session{config: config, tls: options.TLS(), statements: map[int64]*statement{}}
	if s.charset = options.Text("charset", "_default"); s.charset == "_default" {
		s.charset = "DEFAULT"
	} else if !charsetName.MatchString(s.charset) {
		vm.Raise(L, "the option 'charset' must be the name of a character set, such as utf8mb4, got '%s'", s.charset)
	}
	config.Net, config.Addr, config.DBName = "tcp", options.Address(defaultPort), options.Text("database", "")
	config.User, config.Passwd, config.Logger = options.Text("user", ""), options.Text("password", ""), &lastWords{}
	config.MultiStatements, config.ClientFoundRows, config.MaxAllowedPacket = true, true, maxPacket
	if s.tls != nil {
		// The driver does not know of the tap's TLS. This tells it that the channel is private, as the server expects.
		config.Net, config.AllowCleartextPasswords = "unix", true
	}
	if err := config.Apply(gomysql.TinyInt1IsBool(false)); err != nil {
		vm.Raise(L, "%v", err)
	}
	line := db.NewLine(L, "mysql at "+config.Addr, s, lua.LNil)
	s.warn = line.Logf
	return vm.Return(L, clientClass.New(L, client{line, s}))
}

func closeClient(L *lua.LState) int {
	checkClient(L).Close()
	return 0
}

// connect returns the server's version.
func connect(L *lua.LState) int {
	c := checkClient(L)
	return vm.Return(L, lua.LString(c.Do(L, db.Job(c.session.connect), 0).(string)))
}

// resume gives a new connection the settings of the last.
func resume(L *lua.LState) int {
	c := checkClient(L)
	c.Do(L, db.Job(c.session.resume), 0)
	return 0
}

func failures(L *lua.LState) int { return vm.PushInteger(L, checkClient(L).session.failures.Load()) }

func (c client) later(L *lua.LState, do func()) int {
	c.Send(L, db.Job(func(context.Context) (any, error) {
		do()
		return nil, nil
	}), 0)
	return 0
}

// drop ends the present connection, so that the next request makes another.
func drop(L *lua.LState) int {
	c := checkClient(L)
	return c.later(L, c.session.Close)
}

// forget takes (client, statement id).
func forget(L *lua.LState) int {
	c, id := checkClient(L), vm.CheckInteger(L, 2)
	return c.later(L, func() { c.session.forget(id) })
}

func ask(L *lua.LState, exchange func(*session, *reply) error) int {
	c := checkClient(L)
	answer, sent := c.Do(L, c.session.job(func(r *reply) error { return exchange(c.session, r) }), 0).(*reply)
	if !sent {
		return 0
	}
	return vm.Return(L, answer.table(L, lua.LVAsBool(vm.Arg(L, 2))))
}

func ping(L *lua.LState) int { return ask(L, (*session).ping) }

func query(L *lua.LState) int {
	text := vm.CheckString(L, 3)
	return ask(L, func(s *session, r *reply) error { return s.query(r, text) })
}

func prepare(L *lua.LState) int {
	text := vm.CheckString(L, 3)
	return ask(L, func(s *session, r *reply) error { return s.prepare(r, text) })
}

func reset(L *lua.LState) int {
	id := vm.CheckInteger(L, 3)
	return ask(L, func(s *session, r *reply) error { return s.reset(r, id) })
}

func execute(L *lua.LState) int {
	id := vm.CheckInteger(L, 3)
	var args []driver.NamedValue
	for n := 4; n <= L.GetTop(); n++ {
		args = append(args, driver.NamedValue{Ordinal: len(args) + 1, Value: parameter(L, vm.Arg(L, n), len(args)+1)})
	}
	return ask(L, func(s *session, r *reply) error { return s.execute(r, id, args) })
}

func parameter(L *lua.LState, value lua.LValue, ordinal int) driver.Value {
	if i, ok := vm.AsInteger(value); ok {
		return i
	}
	switch value := value.(type) {
	case lua.LNumber:
		if whole, ok := vm.ToInteger(value); ok { // as skynet does
			return whole
		}
		return float64(value)
	case lua.LString:
		return string(value)
	case lua.LBool:
		return bool(value)
	case *lua.LNilType:
	default:
		vm.Raise(L, "invalid parameter type %s for parameter %d", vm.TypeName(value), ordinal)
	}
	return nil
}
