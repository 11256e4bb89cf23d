package redis

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	goredis "github.com/redis/go-redis/v9"

	"luanet/luabind/internal/module/db"
)

// maxBatch bounds how many commands of separate requests travel together.
const maxBatch = 512

// blockingCommands may wait for long, so no other request shares their batch.
var blockingCommands = []string{
	"BLMOVE", "BLMPOP", "BLPOP", "BRPOP", "BRPOPLPUSH", "BZMPOP", "BZPOPMAX", "BZPOPMIN", "WAIT", "WAITAOF", "XREAD", "XREADGROUP",
}

// Turning it on again would hide that the server has forgotten which keys the program has cached.
var errTrackingLost = errors.New("the connection was lost, and with it CLIENT TRACKING")

// A session is a db.Server that outlives its links.
type session struct {
	target
	link *link // nil between connections
	held
}

// held is what the server keeps for a connection, and no new one can be given.
type held struct {
	multi, watching, tracking bool
	queued                    []command // since MULTI
}

func (s *session) Close() {
	if s.link != nil {
		s.link.close()
	}
	s.link, s.held = nil, held{}
}

// ready replaces a connection that is gone, unless something went with it that the next commands count on.
func (s *session) ready(ctx context.Context, next []command) (err error) {
	if s.link != nil && !s.link.socket.Dropped() {
		return nil
	}
	lost := s.held
	switch s.Close(); {
	case lost.multi, lost.watching:
		return db.ErrTransactionLost
	case lost.tracking:
		return errTrackingLost
	}
	to := s.target
	if len(next) > 0 && next[0].name() == "AUTH" && s.settings["AUTH"] != nil { // the old password may be good no longer
		to.settings = maps.Clone(s.settings)
		to.settings["AUTH"] = next[0]
	}
	if s.link, err = to.connect(ctx); err != nil {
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
	if waiting[0].Err = s.ready(ctx, commandsOf(waiting[0])); waiting[0].Err != nil {
		return 1
	}
	batch, count := s.link.conn.Pipeline(), 0
	for ; count < len(waiting) && batch.Len() < maxBatch; count++ {
		if count > 0 && (mayBlock(waiting[count]) || mayBlock(waiting[count-1])) {
			break
		}
		exchanges := make([]exchange, len(commandsOf(waiting[count])))
		for i, words := range commandsOf(waiting[count]) {
			exchanges[i].Cmd = goredis.NewCmd(ctx, words...)
			_ = batch.Process(ctx, &exchanges[i]) // it only queues
		}
		waiting[count].Result = exchanges
	}
	_, _ = batch.Exec(ctx) // each exchange has its own error
	for at, r := range waiting[:count] {
		for i, e := range r.Result.([]exchange) {
			if e.Err() != nil {
				s.Close()
				r.Err = db.Lost{Cause: e.Err()}
				return at + 1
			}
			s.follow(commandsOf(r)[i], e.reply())
		}
	}
	return count
}

// follow keeps track of the state that the server holds for the connection.
func (s *session) follow(c command, reply any) {
	_, refused := reply.(error)
	switch name := c.name(); {
	case name == "EXEC" && s.multi, name == "DISCARD" && s.multi && !refused:
		queued := s.queued
		s.held = held{tracking: s.tracking}
		results, _ := reply.([]any)
		for i, result := range results[:min(len(results), len(queued))] {
			s.follow(queued[i], result)
		}
	case refused:
	case name == "RESET":
		s.held = held{}
		clear(s.settings)
	case s.multi:
		s.queued = append(s.queued, c)
	case name == "MULTI":
		s.multi = true
	case name == "WATCH", name == "UNWATCH":
		s.watching = name == "WATCH"
	case name == "AUTH", name == "SELECT", name == "READONLY":
		s.settings[name] = c
	case name == "READWRITE":
		delete(s.settings, "READONLY")
	case name == "CLIENT":
		s.followClient(c)
	case name == "HELLO":
		s.followHello(c)
	}
}

// keyword returns word i in capitals, or "".
func (c command) keyword(i int) string {
	if i >= len(c) {
		return ""
	}
	return strings.ToUpper(c[i].(string))
}

func (s *session) followClient(c command) {
	name := "CLIENT " + c.keyword(1)
	switch name {
	case "CLIENT TRACKING":
		s.tracking = c.keyword(2) == "ON"
	case "CLIENT SETINFO":
		name += " " + c.keyword(2)
	}
	if slices.Contains(settingNames, name) {
		s.settings[name] = c
	}
}

// followHello takes HELLO version [AUTH user password] [SETNAME name].
func (s *session) followHello(c command) {
	for i := 2; i+1 < len(c); i += 2 {
		if c.keyword(i) == "SETNAME" {
			s.settings["CLIENT SETNAME"] = command{"CLIENT", "SETNAME", c[i+1]}
		} else if c.keyword(i) == "AUTH" && i+2 < len(c) {
			s.settings["AUTH"] = command{"AUTH", c[i+1], c[i+2]}
			i++
		}
	}
}
