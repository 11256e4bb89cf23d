// Package mongo is the part of skynet.db.mongo that talks to the server, on MongoDB's driver.
package mongo

import (
	"context"
	"errors"
	"strings"

	lua "github.com/yuin/gopher-lua"
	mongobson "go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/auth"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
	"luanet/luabind/internal/module/bson"
	"luanet/luabind/internal/module/db"
)

const defaultPort = 27017

// mechanisms are the values of authmod. Without one, the driver takes the best that the server has.
var mechanisms = map[string]string{"": "", "scram_sha1": auth.SCRAMSHA1, "scram_sha256": auth.SCRAMSHA256}

// Open pushes skynet.db.mongo.core.
var Open = host.Opener(&vm.Library{Name: "mongo", Functions: vm.Functions{
	"connect":     connect,
	"transaction": func(L *lua.LState) int { return vm.Return(L, &vm.Light{Value: &transaction{}}) },
}})

var clientClass = &vm.Class{
	Name:        "mongo.connection",
	Methods:     vm.Functions{"run": run, "send": send, "login": login, "finish": finish, "close": closeClient},
	Metamethods: vm.Functions{"__gc": closeClient},
}

type client struct {
	*db.Line
	session   *session
	mechanism string
}

func checkClient(L *lua.LState) client { return vm.CheckObject[client](L, 1, "mongo connection") }

// hostsOf returns the addresses to start from, and the options that hold the login.
func hostsOf(L *lua.LState, given db.Options) (hosts []string, first db.Options) {
	members := given.Value("rs")
	if members == lua.LNil {
		return []string{given.Address(defaultPort)}, given
	}
	for member := codec.Item(L, members, 1); member != lua.LNil; member = codec.Item(L, members, len(hosts)+1) {
		hosts = append(hosts, db.Options{L: L, Table: member}.Address(defaultPort))
	}
	if len(hosts) == 0 {
		vm.Raise(L, "the option 'rs' must list at least one { host, port }")
	}
	if first = (db.Options{L: L, Table: codec.Item(L, members, 1)}); first.Value("username") == lua.LNil {
		first = given
	}
	return hosts, first
}

func connect(L *lua.LState) int {
	given := db.CheckOptions(L, 1)
	hosts, first := hostsOf(L, given)
	s := &session{uri: given.Text("uri", ""), settings: options.Client()}
	if s.settings.TLSConfig = given.TLS(); s.uri == "" {
		s.settings.SetHosts(hosts)
	}
	mechanism, known := mechanisms[strings.ToLower(first.Text("authmod", ""))]
	if !known {
		vm.Raise(L, "Invalid authmod '%s': use scram_sha1 or scram_sha256", first.Text("authmod", ""))
	}
	c := client{db.NewLine(L, "mongo at "+s.address(), s, given.Value("overload")), s, mechanism}
	var credential *options.Credential
	if first.Value("username") != lua.LNil && first.Value("password") != lua.LNil {
		credential = c.credential(first.Text("authdb", "admin"), first.Text("username", ""), first.Text("password", ""))
	}
	L.Push(clientClass.New(L, c))
	c.Do(L, db.Job(func(ctx context.Context) (any, error) {
		if err := s.connect(ctx, credential); err != nil {
			return nil, db.ConnectError(s.address(), err)
		}
		return nil, nil
	}), 0)
	return 1
}

func (c client) credential(database, user, password string) *options.Credential {
	return &options.Credential{AuthMechanism: c.mechanism, AuthSource: database, Username: user, Password: password}
}

// login takes (client, database, user, password), or no more than the client to log out. It returns whether that worked.
func login(L *lua.LState) int {
	c := checkClient(L)
	var credential *options.Credential
	if L.GetTop() > 1 {
		credential = c.credential(vm.CheckString(L, 2), vm.CheckString(L, 3), vm.CheckString(L, 4))
	}
	accepted := c.Do(L, db.Job(func(ctx context.Context) (any, error) {
		err := c.session.connect(ctx, credential)
		if refusal := (*auth.Error)(nil); err != nil && !errors.As(err, &refusal) {
			return nil, db.ConnectError(c.session.address(), err)
		}
		return err == nil, nil
	}), 0)
	return vm.Return(L, lua.LBool(accepted.(bool)))
}

// commandJob reads (client, transaction or nil, database, key, value, ...).
func commandJob(L *lua.LState) (job db.Job, size int) {
	s, database, command := checkClient(L).session, vm.CheckString(L, 3), bson.EncodeArguments(L, 4)
	t, _ := vm.ToObject[*transaction](vm.Arg(L, 2))
	return func(ctx context.Context) (any, error) { return s.run(ctx, t, database, command) }, len(command)
}

// run returns the reply to a command.
func run(L *lua.LState) int {
	job, size := commandJob(L)
	result := checkClient(L).Do(L, job, size)
	reply, answered := result.(mongobson.Raw)
	if !answered {
		vm.Raise(L, "mongo refused the command %s: %v", vm.Display(L, vm.Arg(L, 4)), result)
	}
	return vm.Return(L, bson.Decode(L, reply))
}

// send queues a command, and logs it if the server refuses.
func send(L *lua.LState) int {
	c, name := checkClient(L), vm.CheckString(L, 4)
	job, size := commandJob(L)
	c.Send(L, db.Job(func(ctx context.Context) (any, error) {
		result, err := job(ctx)
		switch result := result.(type) {
		case error:
			c.Logf("%s failed: %v", name, result)
		case mongobson.Raw:
			if text := complaint(result); text != "" {
				c.Logf("%s failed: %s", name, text)
			}
		}
		return nil, err
	}), size)
	return 0
}

// finish takes (client, transaction, commit), and returns why that failed, if it did.
// Without a transaction it only waits for the commands before it.
func finish(L *lua.LState) int {
	c, commit := checkClient(L), lua.LVAsBool(vm.Arg(L, 3))
	t, given := vm.ToObject[*transaction](vm.Arg(L, 2))
	if !given {
		t = &transaction{}
	}
	if err, failed := c.Do(L, db.Job(func(ctx context.Context) (any, error) { return t.finish(ctx, commit), nil }), 0).(error); failed {
		return vm.Return(L, lua.LString(err.Error()))
	}
	return 0
}

func closeClient(L *lua.LState) int {
	checkClient(L).Close()
	return 0
}
