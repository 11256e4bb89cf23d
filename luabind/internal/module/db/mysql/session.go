package mysql

import (
	"context"
	"crypto/tls"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	gomysql "github.com/go-sql-driver/mysql"

	"luanet/luabind/internal/module/db"
)

const (
	statusInTransaction = 1
	statusAutocommit    = 2

	errnoUnknownStatement = 1243
	errnoKilled           = 1927 // MariaDB's last word on a connection
)

// A connection is the driver's, without database/sql, whose pool would repeat a statement on another.
type connection interface {
	driver.Conn
	driver.QueryerContext
	driver.ExecerContext
	driver.Pinger
	driver.Validator
}

// A statement outlives its connection, and is prepared again on the next.
type statement struct {
	text     string
	settings settings // when it was first prepared
	prepared driver.Stmt
}

// A session is a db.Server.
type session struct {
	db.Jobs
	config  *gomysql.Config
	tls     *tls.Config
	charset string
	warn    func(format string, args ...any)
	// failures counts the times that the connection failed. The service reads it.
	failures atomic.Int64

	conn connection // nil between connections
	tap  *tap

	state
	statements map[int64]*statement
	lastID     int64
}

// lastWords keeps what the driver logs, which is the cause behind its "invalid connection".
type lastWords struct{ text atomic.Value }

func (w *lastWords) Print(parts ...any) { w.text.Store(fmt.Sprint(parts[len(parts)-1])) }

func (s *session) explain(err error) error {
	var refusal *gomysql.MySQLError
	if errors.As(err, &refusal) {
		return fmt.Errorf("errno:%d, msg:%s,sqlstate:%s", refusal.Number, refusal.Message, refusal.SQLState[:])
	}
	if cause := s.config.Logger.(*lastWords).text.Load(); cause != nil {
		return fmt.Errorf("%s", cause)
	}
	return err
}

// connect returns the server's version. on_connect comes next, and then resume.
func (s *session) connect(ctx context.Context) (any, error) {
	s.Close()
	if err := s.logIn(ctx); err != nil {
		return nil, s.giveUp(err)
	}
	version, _ := s.tap.serverVersion()
	return string(version), nil
}

func (s *session) resume(context.Context) (any, error) {
	if s.conn == nil {
		return nil, s.giveUp(errors.New("the connection was lost during on_connect"))
	}
	if err := s.restore(); err != nil {
		return nil, s.giveUp(err)
	}
	return nil, nil
}

func (s *session) giveUp(cause error) error {
	s.Close()
	s.failures.Add(1)
	return db.ConnectError(s.config.Addr, s.explain(cause))
}

func (s *session) logIn(ctx context.Context) error {
	socket, err := db.Dial(ctx, s.config.Addr)
	if err != nil {
		return err
	}
	s.tap = &tap{Conn: socket, socket: socket, tls: s.tls}
	s.config.Logger = &lastWords{}
	s.config.DialFunc = func(context.Context, string, string) (net.Conn, error) { return s.tap, nil }
	connector, err := gomysql.NewConnector(s.config)
	if err != nil {
		return err
	}
	conn, err := connector.Connect(ctx)
	if err != nil {
		return err
	}
	s.conn, s.tap.loggedIn = conn.(connection), true
	s.current = settings{{database, s.config.DBName}}
	if err := s.command("SET NAMES " + s.charset); err != nil {
		return err
	}
	if s.tap.replies.tracks {
		if err := s.command(startTracking); err != nil && !refused(err) {
			return err
		}
	}
	return socket.SetDeadline(time.Time{})
}

func (s *session) Close() {
	if s.conn != nil {
		_ = s.conn.Close() // says goodbye if it can
	}
	if s.tap != nil {
		_ = s.tap.socket.Close() // never fails
	}
	for _, known := range s.statements {
		known.prepared = nil
	}
	s.conn, s.tap, s.flags, s.restored = nil, nil, 0, false
}

// job makes a Job of one exchange with the server. Its result is a *reply, or nil if
// nothing was sent because the caller must connect first.
func (s *session) job(exchange func(r *reply) error) db.Job {
	return func(context.Context) (any, error) {
		if s.conn == nil || s.tap.socket.Dropped() {
			inTransaction := s.flags&statusInTransaction != 0
			if s.Close(); inTransaction {
				s.failures.Add(1)
				return nil, db.ErrTransactionLost
			}
			return nil, nil
		}
		r := &reply{}
		s.tap.replies.begin(false)
		r.err = exchange(r)
		r.outcomes = s.tap.replies.outcomes
		s.follow(r.text, r.outcomes)
		if r.err != nil && (!s.conn.IsValid() || errors.Is(r.err, &gomysql.MySQLError{Number: errnoKilled})) {
			s.Close()
			s.failures.Add(1)
			return nil, db.Lost{Cause: s.explain(r.err)}
		}
		s.learnCollation(r.outcomes)
		return r, nil
	}
}

// The exchanges pass no context to the driver: the end of the connection closes their socket.

func (s *session) query(r *reply, text string) error {
	r.text = text
	err := r.read(s.conn.QueryContext(context.Background(), text, nil))
	if err == nil {
		s.followText(text)
	}
	return err
}

func (s *session) ping(*reply) error { return s.conn.Ping(context.Background()) }

func (s *session) describe(known *statement) (packets [][]byte, err error) {
	s.tap.replies.begin(true)
	defer s.tap.replies.begin(false)
	prepared, err := s.conn.Prepare(known.text)
	if err == nil {
		known.prepared = prepared
	}
	return s.tap.replies.packets, err
}

func (s *session) prepare(r *reply, text string) (err error) {
	known := &statement{text: text, settings: s.current}
	if r.description, err = s.describe(known); err == nil {
		s.lastID++
		s.statements[s.lastID], r.statementID = known, s.lastID
	}
	return err
}

func (s *session) statement(id int64) (driver.Stmt, error) {
	known := s.statements[id]
	if known == nil {
		return nil, &gomysql.MySQLError{
			Number: errnoUnknownStatement, SQLState: [5]byte([]byte("HY000")), Message: fmt.Sprintf("Unknown prepared statement handler (%d)", id),
		}
	}
	if known.prepared == nil {
		err := s.under(known.settings, func() error {
			_, err := s.describe(known)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return known.prepared, nil
}

func (s *session) execute(r *reply, id int64, args []driver.NamedValue) error {
	prepared, err := s.statement(id)
	if err != nil {
		return err
	}
	r.text, r.binary = s.statements[id].text, true
	return r.read(prepared.(driver.StmtQueryContext).QueryContext(context.Background(), args))
}

// reset has nothing to clear, since execute leaves no data or cursor with the server.
func (s *session) reset(r *reply, id int64) error {
	if _, err := s.statement(id); err != nil {
		return err
	}
	return s.ping(r)
}

func (s *session) forget(id int64) {
	if known := s.statements[id]; known != nil && known.prepared != nil {
		_ = known.prepared.Close() // the next request finds a broken connection
	}
	delete(s.statements, id)
}
