package redis

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"strings"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/module/db"
)

// The driver would write to standard error, past the node's log. Each failure also comes back as an error.
func init() { logging.Disable() }

// settingNames are the commands whose effect a new connection must be given again, in this order.
var settingNames = []string{
	"AUTH", "SELECT", "READONLY", "CLIENT SETNAME", "CLIENT SETINFO LIB-NAME", "CLIENT SETINFO LIB-VER", "CLIENT NO-EVICT", "CLIENT NO-TOUCH",
}

// A target is a server, and how to set up a connection to it.
type target struct {
	address  string
	tls      *tls.Config
	settings map[string]command // by one of settingNames
}

func targetOf(options db.Options) target {
	t := target{options.Address(defaultPort), options.TLS(), map[string]command{}}
	if words, isList := options.Value("auth").(*lua.LTable); isList {
		t.settings["AUTH"] = (&composer{L: options.L}).addList(command{"AUTH"}, words, 1)
	} else if password, user := options.Text("auth", ""), options.Text("username", ""); user != "" {
		t.settings["AUTH"] = command{"AUTH", user, password}
	} else if password != "" {
		t.settings["AUTH"] = command{"AUTH", password}
	}
	if number := options.Text("db", "0"); number != "0" {
		t.settings["SELECT"] = command{"SELECT", number}
	}
	return t
}

func (t target) label() string { return "redis at " + t.address }

// A link is one socket, with a go-redis client that can dial no other. So the
// driver can neither move a command to a new connection nor subscribe by itself.
type link struct {
	socket *db.Socket
	stream net.Conn
	lent   chan net.Conn // what the driver gets when it dials
	client *goredis.Client
	conn   *goredis.Conn
}

// connect returns a link that has logged in, and closes with ctx.
func (t target) connect(ctx context.Context) (*link, error) {
	socket, err := db.Dial(ctx, t.address)
	if err != nil {
		return nil, err
	}
	l := &link{socket: socket, stream: socket, lent: make(chan net.Conn, 1)}
	l.client = goredis.NewClient(&goredis.Options{
		Addr: t.address, Dialer: l.dial, Protocol: 2, PoolSize: 1, MaxRetries: -1, DialerRetries: 1, DialTimeout: db.ConnectTimeout,
		ReadTimeout: -2, WriteTimeout: -2, DisableIdentity: true,
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
	})
	l.conn = l.client.Conn()
	if err := l.setUp(ctx, t); err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

func (l *link) dial(context.Context, string, string) (net.Conn, error) {
	select {
	case conn := <-l.lent:
		return conn, nil
	default:
		return nil, net.ErrClosed
	}
}

func (l *link) setUp(ctx context.Context, t target) (err error) {
	if t.tls != nil {
		if l.stream, err = l.socket.Secure(ctx, t.tls); err != nil {
			return err
		}
	}
	l.lent <- l.stream
	// A refusal is no failure here: the program may be about to send AUTH itself.
	if err := l.conn.Ping(ctx).Err(); broke(err) {
		return err
	}
	for _, name := range settingNames {
		if words := t.settings[name]; words != nil {
			if err := l.conn.Do(ctx, words...).Err(); err != nil {
				if strings.HasPrefix(name, "CLIENT") && goredis.IsPermissionError(err) {
					delete(t.settings, name) // or the program could never connect again
				}
				return err
			}
		}
	}
	return l.socket.SetDeadline(time.Time{})
}

func (l *link) close() {
	_, _ = l.socket.Close(), l.client.Close() // the first never fails, and the second finds its socket closed
}

// broke tells a failure of the connection from an error reply.
func broke(err error) bool {
	var reply goredis.Error
	return err != nil && !errors.As(err, &reply)
}

// An exchange is a command and its reply. It keeps an error reply from the
// driver, which would give up the connection after READONLY or MOVED.
type exchange struct {
	*goredis.Cmd
	refusal error
}

// SetErr is how the driver reports the outcome.
func (e *exchange) SetErr(err error) {
	if err == nil || broke(err) {
		e.Cmd.SetErr(err)
	} else if !errors.Is(err, goredis.Nil) {
		e.refusal = err
	}
}

// reply is an error if the server answered with one.
func (e *exchange) reply() any {
	if e.refusal != nil {
		return e.refusal
	}
	return e.Val()
}
