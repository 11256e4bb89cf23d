package mongo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	driver "go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/connstring"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/topology"

	"luanet/luabind/internal/module/db"
)

const (
	// farewellTime bounds telling the server that the sessions have ended.
	farewellTime = time.Second
	// replyTime lets the server's own word that timeoutMS has passed arrive, which costs no connection.
	replyTime = 250 * time.Millisecond
)

// A session is a db.Server.
type session struct {
	db.Jobs
	uri      string
	settings *options.ClientOptions
	policy   policy

	client *driver.Client
	// own serves every command outside a transaction, since a cursor belongs to the session that opened it.
	own     *driver.Session
	cursors cursorHomes
}

// A credential is what the options say of the login. Each part that it has takes the place of the URI's.
type credential struct {
	user, password, database, mechanism string
	hasUser                             bool
}

func (c credential) over(uri *connstring.ConnString, base *options.Credential) *options.Credential {
	if c.hasUser {
		base = &options.Credential{Username: c.user, Password: c.password, AuthSource: "admin"}
		if uri.AuthSourceSet {
			base.AuthSource = uri.AuthSource
		}
	}
	if base != nil {
		base.AuthSource, base.AuthMechanism = cmp.Or(c.database, base.AuthSource), cmp.Or(c.mechanism, uri.AuthMechanism)
	}
	return base
}

// open makes the first connection. Reading the URI may take files and DNS.
func (s *session) open(ctx context.Context, asked credential) error {
	settings := options.Client().SetServerSelectionTimeout(db.ConnectTimeout).SetConnectTimeout(db.ConnectTimeout)
	uri := &connstring.ConnString{}
	if s.uri != "" {
		var err error
		if uri, err = connstring.ParseAndValidate(s.uri); err != nil {
			return err
		}
		if err = settings.ApplyURI(s.uri).Validate(); err != nil {
			return err
		}
		if s.policy, err = takePolicy(uri, settings); err != nil {
			return err
		}
	}
	s.settings = options.MergeClientOptions(settings, s.settings).
		SetRetryWrites(false).SetRetryReads(false).SetMinPoolSize(0).SetMaxPoolSize(1).SetDialer(dialer{})
	if uri.Scheme != connstring.SchemeMongoDBSRV && !uri.LoadBalanced && (settings.Direct == nil || !*settings.Direct) {
		forwarded, err := findForwarded(ctx, s.settings)
		if err != nil && s.uri == "" {
			return err
		}
		s.settings.SetDialer(forwarded)
	}
	return s.connect(ctx, asked.over(uri, settings.Auth))
}

// connect keeps the present connection if it fails.
func (s *session) connect(ctx context.Context, login *options.Credential) error {
	settings := *s.settings
	settings.Auth = login
	if err := useMembers(&settings); err != nil {
		return err
	}
	client, err := driver.Connect(&settings)
	if err != nil {
		return err
	}
	next := &session{client: client}
	if next.own, err = client.StartSession(); err == nil {
		ctx, cancel := within(ctx, s.policy.timeout)
		defer cancel()
		err = client.Ping(ctx, nil)
	}
	if err != nil {
		next.Close()
		return err
	}
	s.Close()
	s.client, s.own, s.cursors = client, next.own, cursorHomes{byID: map[int64]cursorHome{}}
	return nil
}

// within takes zero for no limit.
func within(ctx context.Context, limit time.Duration) (context.Context, func()) {
	if limit == 0 {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, limit)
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

// exchange sends a command once.
func (s *session) exchange(ctx context.Context, t *transaction, c command) (bson.Raw, error) {
	owner, choices := s.own, options.RunCmd()
	if t != nil {
		if t.session == nil {
			if err := t.begin(s.client); err != nil {
				return nil, err
			}
		}
		owner = t.session
	} else if s.policy.readPreference != nil && c.reads() && !c.writes() {
		choices.SetReadPreference(s.policy.readPreference)
	}

	// A deadline would make the driver add maxTimeMS, so the limits cancel.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	limit := func(option string, after time.Duration) {
		timer := time.AfterFunc(after, func() { cancel(db.Lost{Cause: fmt.Errorf("no reply within %s", option)}) })
		context.AfterFunc(ctx, func() { timer.Stop() })
	}
	if s.policy.timeout > 0 {
		limit("timeoutMS", s.policy.timeout+replyTime)
	}
	r := &route{member: s.cursors.of(c), chosen: func() {
		if s.policy.socketTimeout > 0 {
			limit("socketTimeoutMS", s.policy.socketTimeout)
		}
	}}

	routed := context.WithValue(driver.NewSessionContext(ctx, owner), routeKey{}, r)
	reply, err := s.client.Database(c.database).RunCommand(routed, s.policy.complete(c, t != nil), choices).Raw()
	if err != nil && errors.As(context.Cause(ctx), &db.Lost{}) {
		return nil, context.Cause(ctx)
	}
	if err == nil {
		s.cursors.note(c, reply, r.member)
	}
	return reply, err
}

// run returns the server's reply, whether that tells of success or not, or else why the driver refused the command.
func (s *session) run(ctx context.Context, t *transaction, c command) (any, error) {
	begun := t != nil && t.session != nil
	reply, err := s.exchange(ctx, t, c)
	if errors.Is(err, errDropped) {
		if begun {
			return nil, db.ErrTransactionLost
		}
		if t != nil {
			t.session.EndSession(ctx)
			t.session = nil
		}
		reply, err = s.exchange(ctx, t, c)
	}
	var refusal driver.CommandError
	var writes driver.WriteException
	switch {
	case err == nil:
		return reply, nil
	case c.name == "killCursors" && !c.awaited:
		return err, nil // the cursor's member may be gone, which must not fail the requests behind
	case errors.As(err, &db.Lost{}):
		return nil, err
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

// complaint returns what went wrong according to a result of run, or "".
func complaint(result any) string {
	switch result := result.(type) {
	case error:
		return result.Error()
	case bson.Raw:
		for _, path := range [][]string{{"errmsg"}, {"writeErrors", "0", "errmsg"}, {"writeConcernError", "errmsg"}} {
			if text, ok := result.Lookup(path...).StringValueOK(); ok {
				return text
			}
		}
		if count, _ := result.Lookup("nErrors").AsInt64OK(); count > 0 {
			return fmt.Sprintf("%d of its operations were refused", count)
		}
	}
	return ""
}
