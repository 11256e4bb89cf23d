package mongo

import (
	"context"
	"errors"
	"net"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	driver "go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/topology"

	"luanet/luabind/internal/module/db"
)

// farewellTime bounds telling the server that the sessions have ended.
const farewellTime = time.Second

// errDropped proves that a command has not run: the server had left before all of it was written.
var errDropped = errors.New("the server closed the connection while it was idle")

type checkedDialer struct{}

func (checkedDialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{}).DialContext(ctx, network, address)
	if tcp, ok := conn.(*net.TCPConn); ok {
		return checkedConn{tcp}, err
	}
	return conn, err
}

// A checkedConn makes up for the driver, which uses a pooled connection without looking at it.
type checkedConn struct{ *net.TCPConn }

func (c checkedConn) Write(data []byte) (int, error) {
	if ended, _ := db.Peek(c.TCPConn); ended {
		return 0, errDropped
	}
	return c.TCPConn.Write(data)
}

// A session is a db.Server.
type session struct {
	db.Jobs
	uri      string
	settings *options.ClientOptions
	client   *driver.Client
	// own serves every command outside a transaction, since a cursor belongs to the session that opened it.
	own *driver.Session
}

// A transaction gets its session at its first command.
type transaction struct{ session *driver.Session }

// reachable fails at once where the driver would keep trying.
func reachable(ctx context.Context, hosts []string) (err error) {
	for _, host := range hosts {
		var socket *db.Socket
		if socket, err = db.Dial(ctx, host); err == nil {
			return socket.Close()
		}
	}
	return err
}

// connect keeps the present connection if it fails. A nil credential leaves that of the URI.
func (s *session) connect(ctx context.Context, credential *options.Credential) error {
	settings := options.Client().SetServerSelectionTimeout(db.ConnectTimeout).SetConnectTimeout(db.ConnectTimeout)
	if s.uri != "" {
		settings.ApplyURI(s.uri)
	} else if err := reachable(ctx, s.settings.Hosts); err != nil {
		return err
	}
	own := options.Client().SetRetryWrites(false).SetRetryReads(false).SetMaxPoolSize(1).SetDialer(checkedDialer{})
	own.Auth = credential
	client, err := driver.Connect(settings, s.settings, own)
	if err != nil {
		return err
	}
	next := &session{client: client}
	if next.own, err = client.StartSession(); err == nil {
		err = client.Ping(ctx, nil)
	}
	if err != nil {
		next.Close()
		return err
	}
	s.Close()
	s.client, s.own = client, next.own
	return nil
}

func (s *session) address() string {
	if s.uri != "" {
		return "the uri" // which may hold a password
	}
	return strings.Join(s.settings.Hosts, ",")
}

func (s *session) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), farewellTime)
	defer cancel()
	if s.own != nil {
		s.own.EndSession(ctx)
	}
	if s.client != nil {
		_ = s.client.Disconnect(ctx) // it closes the sockets either way
	}
	s.client, s.own = nil, nil
}

func (s *session) enter(ctx context.Context, t *transaction) (_ context.Context, err error) {
	if t == nil {
		return driver.NewSessionContext(ctx, s.own), nil
	}
	if t.session == nil {
		if t.session, err = s.client.StartSession(); err == nil {
			err = t.session.StartTransaction()
		}
	}
	return driver.NewSessionContext(ctx, t.session), err
}

// run returns the server's reply, whether that tells of success or not, or else why the driver refused the command.
func (s *session) run(ctx context.Context, t *transaction, database string, command bson.Raw) (any, error) {
	ctx, err := s.enter(ctx, t)
	if err != nil {
		return err, nil
	}
	reply, err := s.client.Database(database).RunCommand(ctx, command).Raw()
	if errors.Is(err, errDropped) {
		if t != nil {
			return nil, db.ErrTransactionLost
		}
		reply, err = s.client.Database(database).RunCommand(ctx, command).Raw()
	}
	var refusal driver.CommandError
	var writes driver.WriteException
	switch {
	case err == nil:
		return reply, nil
	case errors.As(err, &writes) && writes.Raw != nil:
		return writes.Raw, nil
	case errors.As(err, &refusal) && refusal.Raw != nil:
		return refusal.Raw, nil
	case errors.As(err, &topology.ServerSelectionError{}):
		return nil, db.ConnectError(s.address(), err)
	case driver.IsNetworkError(err), errors.As(err, &topology.ConnectionError{}), ctx.Err() != nil:
		return nil, db.Lost{Cause: err}
	}
	return err, nil
}

// finish commits or aborts.
func (t *transaction) finish(ctx context.Context, commit bool) error {
	if t.session == nil {
		return nil
	}
	defer t.session.EndSession(ctx)
	if commit {
		return t.session.CommitTransaction(ctx)
	}
	return t.session.AbortTransaction(ctx)
}

// complaint returns what went wrong according to a reply, or "".
func complaint(reply bson.Raw) string {
	for _, path := range [][]string{{"errmsg"}, {"writeErrors", "0", "errmsg"}, {"writeConcernError", "errmsg"}} {
		if text, ok := reply.Lookup(path...).StringValueOK(); ok {
			return text
		}
	}
	return ""
}
