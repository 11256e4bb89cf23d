package redis

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"slices"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"luanet/luabind/internal/module/db"
)

// maxBatch bounds how many commands of separate requests travel together.
const maxBatch = 512

// loginCommands set what a new connection must be given again, in this order.
var loginCommands = []string{"AUTH", "SELECT", "READONLY"}

// blockingCommands may wait for long, so no other request shares their batch.
var blockingCommands = []string{
	"BLMOVE", "BLMPOP", "BLPOP", "BRPOP", "BRPOPLPUSH", "BZMPOP", "BZPOPMAX", "BZPOPMIN", "WAIT", "WAITAOF", "XREAD", "XREADGROUP",
}

// A session is a db.Server. Each of its sockets gets a go-redis client that can dial no
// other, so the driver cannot move a command to a new connection.
type session struct {
	address string
	tls     *tls.Config
	login   map[string]command

	socket *db.Socket // nil between connections
	client *goredis.Client
	conn   *goredis.Conn

	multi, watching bool
	queued          []command // since MULTI
}

// clientOptions turn off the driver's retries, timeouts and extra commands.
func clientOptions(address string) *goredis.Options {
	return &goredis.Options{
		Addr: address, Protocol: 2, PoolSize: 1, MaxRetries: -1, DialerRetries: 1, DialTimeout: db.ConnectTimeout,
		ReadTimeout: -2, WriteTimeout: -2, DisableIdentity: true,
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
	}
}

func (s *session) connect(ctx context.Context) (err error) {
	if s.socket, err = db.Dial(ctx, s.address); err != nil {
		return err
	}
	var stream net.Conn = s.socket
	if s.tls != nil {
		if stream, err = s.socket.Secure(ctx, s.tls); err != nil {
			return err
		}
	}
	unused := make(chan net.Conn, 1)
	unused <- stream
	options := clientOptions(s.address)
	options.Dialer = func(context.Context, string, string) (net.Conn, error) {
		select {
		case conn := <-unused:
			return conn, nil
		default:
			return nil, net.ErrClosed
		}
	}
	s.client = goredis.NewClient(options)
	s.conn = s.client.Conn()
	if err := s.logIn(ctx); err != nil {
		return err
	}
	return s.socket.SetDeadline(time.Time{})
}

func (s *session) logIn(ctx context.Context) error {
	// A refusal is no failure here: the program may be about to send AUTH itself.
	if err := s.conn.Ping(ctx).Err(); broke(err) {
		return err
	}
	for _, name := range loginCommands {
		if words := s.login[name]; words != nil {
			if err := s.conn.Do(ctx, words...).Err(); err != nil {
				return err
			}
		}
	}
	return nil
}

// broke tells a failure of the connection from an error reply.
func broke(err error) bool {
	var reply goredis.Error
	return err != nil && !errors.As(err, &reply)
}

func (s *session) Close() {
	if s.socket != nil {
		_ = s.socket.Close() // never fails
	}
	if s.client != nil {
		_ = s.client.Close() // its socket is closed already
	}
	s.socket, s.client, s.conn, s.multi, s.watching, s.queued = nil, nil, nil, false, false, nil
}

// ready replaces a connection that is gone, unless a transaction went with it.
func (s *session) ready(ctx context.Context) error {
	if s.socket != nil && !s.socket.Dropped() {
		return nil
	}
	inTransaction := s.multi || s.watching
	if s.Close(); inTransaction {
		return db.ErrTransactionLost
	}
	if err := s.connect(ctx); err != nil {
		s.Close()
		return db.ConnectError(s.address, err)
	}
	return nil
}

func commandsOf(r *db.Request) []command { return r.Work.([]command) }

func mayBlock(r *db.Request) bool {
	return slices.ContainsFunc(commandsOf(r), func(c command) bool { return slices.Contains(blockingCommands, c.name()) })
}

// Serve sends the requests of several tasks in one round trip.
func (s *session) Serve(ctx context.Context, waiting []*db.Request) int {
	if waiting[0].Err = s.ready(ctx); waiting[0].Err != nil {
		return 1
	}
	batch, count := s.conn.Pipeline(), 0
	for ; count < len(waiting) && batch.Len() < maxBatch; count++ {
		if count > 0 && (mayBlock(waiting[count]) || mayBlock(waiting[count-1])) {
			break
		}
		var replies []*goredis.Cmd
		for _, words := range commandsOf(waiting[count]) {
			replies = append(replies, batch.Do(ctx, words...))
		}
		waiting[count].Result = replies
	}
	_, _ = batch.Exec(ctx) // each reply has its own error
	for at, r := range waiting[:count] {
		for i, reply := range r.Result.([]*goredis.Cmd) {
			if broke(reply.Err()) {
				s.Close()
				r.Err = db.Lost{Cause: reply.Err()}
				return at + 1
			}
			s.follow(commandsOf(r)[i], reply.Val(), reply.Err())
		}
	}
	return count
}

// follow keeps track of the state that the server holds for the connection.
func (s *session) follow(c command, reply any, err error) {
	switch name := c.name(); {
	case name == "EXEC" && s.multi, name == "DISCARD" && s.multi:
		queued := s.queued
		s.multi, s.watching, s.queued = false, false, nil
		results, _ := reply.([]any)
		for i, result := range results[:min(len(results), len(queued))] {
			failure, _ := result.(error)
			s.follow(queued[i], result, failure)
		}
	case err != nil:
	case name == "RESET":
		s.multi, s.watching, s.queued = false, false, nil
		clear(s.login)
	case s.multi:
		s.queued = append(s.queued, c)
	case name == "MULTI":
		s.multi = true
	case name == "WATCH", name == "UNWATCH":
		s.watching = name == "WATCH"
	case name == "READWRITE":
		delete(s.login, "READONLY")
	case slices.Contains(loginCommands, name):
		s.login[name] = c
	}
}
