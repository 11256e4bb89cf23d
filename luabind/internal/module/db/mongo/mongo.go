// Package mongo is the part of skynet.db.mongo that talks to the server, on MongoDB's driver.
package mongo

import (
	"context"
	"crypto/tls"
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

// tlsOf also looks in the first of rs, where skynet has the other options of a connection.
func tlsOf(L *lua.LState, given db.Options) *tls.Config {
	if members := given.Value("rs"); members != lua.LNil && given.Value("tls") == lua.LNil {
		given.Table = codec.Item(L, members, 1)
	}
	return given.TLS()
}

func connect(L *lua.LState) int {
	given := db.CheckOptions(L, 1)
	hosts, first := hostsOf(L, given)
	s := &session{uri: given.Text("uri", ""), settings: options.Client()}
	if s.settings.TLSConfig = tlsOf(L, given); s.uri == "" {
		s.settings.SetHosts(hosts)
	}
	mechanism, known := mechanisms[strings.ToLower(first.Text("authmod", ""))]
	if !known {
		vm.Raise(L, "Invalid authmod '%s': use scram_sha1 or scram_sha256", first.Text("authmod", ""))
	}
	c := client{db.NewLine(L, "mongo at "+s.address(), s, given.Value("overload")), s, mechanism}
	asked := credential{
		user: first.Text("username", ""), password: first.Text("password", ""), database: first.Text("authdb", ""), mechanism: mechanism,
		hasUser: first.Value("username") != lua.LNil && first.Value("password") != lua.LNil,
	}
	unused := unusedOptions(given, first)
	L.Push(clientClass.New(L, c))
	c.Do(L, db.Job(func(ctx context.Context) (any, error) {
		if err := s.open(ctx, asked); err != nil {
			return nil, db.ConnectError(s.address(), err)
		}
		if all := append(unused, s.policy.unused...); len(all) > 0 {
			c.Logf("these options have no effect: %s", strings.Join(all, ", "))
		}
		return nil, nil
	}), 0)
	return 1
}

// unusedOptions names those that another option, or the lack of one, makes void.
func unusedOptions(given, first db.Options) (names []string) {
	for _, name := range []string{"host", "port", "rs"} {
		if given.Value("uri") != lua.LNil && given.Value(name) != lua.LNil {
			names = append(names, name)
		}
	}
	if first.Value("username") != lua.LNil && first.Value("password") == lua.LNil {
		names = append(names, "username without password")
	}
	return names
}

// login takes (client, database, user, password), or no more than the client to log out. It returns whether that worked.
func login(L *lua.LState) int {
	c := checkClient(L)
	var user *options.Credential
	if L.GetTop() > 1 {
		user = &options.Credential{
			AuthMechanism: c.mechanism, AuthSource: vm.CheckString(L, 2), Username: vm.CheckString(L, 3), Password: vm.CheckString(L, 4),
		}
	}
	accepted := c.Do(L, db.Job(func(ctx context.Context) (any, error) {
		err := c.session.connect(ctx, user)
		if refusal := (*auth.Error)(nil); err != nil && !errors.As(err, &refusal) {
			return nil, db.ConnectError(c.session.address(), err)
		}
		return err == nil, nil
	}), 0)
	return vm.Return(L, lua.LBool(accepted.(bool)))
}

// commandJob reads (client, transaction or nil, database, key, value, ...).
func commandJob(L *lua.LState, awaited bool) (job db.Job, size int) {
	s, c := checkClient(L).session, command{vm.CheckString(L, 3), vm.CheckString(L, 4), bson.EncodeArguments(L, 4), awaited}
	t, _ := vm.ToObject[*transaction](vm.Arg(L, 2))
	if t != nil {
		t.unserved.Add(1)
	}
	return func(ctx context.Context) (any, error) {
		result, err := s.run(ctx, t, c)
		if t != nil {
			t.note(c, result, err)
		}
		return result, err
	}, len(c.body)
}

// run returns the reply to a command.
func run(L *lua.LState) int {
	job, size := commandJob(L, true)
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
	job, size := commandJob(L, false)
	c.Send(L, db.Job(func(ctx context.Context) (any, error) {
		result, err := job(ctx)
		if text := complaint(result); text != "" {
			c.Logf("%s failed: %s", name, text)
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
	job := func(ctx context.Context) (any, error) {
		ctx, cancel := within(ctx, c.session.policy.endTimeout())
		defer cancel()
		return t.finish(ctx, commit), nil
	}
	if err, failed := c.Do(L, db.Job(job), 0).(error); failed {
		return vm.Return(L, lua.LString(err.Error()))
	}
	return 0
}

func closeClient(L *lua.LState) int {
	checkClient(L).Close()
	return 0
}
