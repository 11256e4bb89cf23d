package mysql

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	gomysql "github.com/go-sql-driver/mysql"
)

// A new connection gets the settings of the one that it replaces. The server names each change in the status of the
// statement that made it (session tracking), so it does not matter how the statement was written, or that a procedure ran it.

const (
	// database is the name of the setting that USE changes. No variable has it.
	database      = ""
	clientCharset = "character_set_client"
	collation     = "collation_connection"

	errnoReadOnlyVariable = 1238

	// Setting a variable to itself makes the server tell its value.
	tellCollation = "SET collation_connection = @@collation_connection"
	startTracking = "SET session_track_schema = 1, session_track_state_change = 1, session_track_system_variables = '*'; " +
		tellCollation + ", character_set_client = @@character_set_client, sql_mode = @@sql_mode"
)

var (
	// boundAtPrepare are the settings that give a statement's text its meaning.
	boundAtPrepare = []string{database, clientCharset, collation, "sql_mode"}
	// unrepeated variables follow from another setting, or are meant for the next statement only.
	unrepeated = []string{
		"autocommit", "character_set_database", "collation_database", "gtid_next", "gtid_seq_no", "identity", "insert_id",
		"last_gtid", "last_insert_id", "pseudo_thread_id", "rand_seed1", "rand_seed2", "timestamp",
	}

	// useStatement stands in for tracking, which a proxy or an old server may lack.
	useStatement = regexp.MustCompile("(?i)^\\s*use\\s+(?:`([^`]+)`|([^\\s;]+))[\\s;]*$")
	// takesLock is for the state that tracking does not tell of.
	takesLock = regexp.MustCompile(`(?i)^\s*(lock\s+table|(select|do)\s+get_lock\b)`)
	// forOneStatement is MariaDB's, which reports those variables as if they stayed.
	forOneStatement = regexp.MustCompile(`(?is)\bset\s+statement\b.*?\bfor\b`)
	numeral         = regexp.MustCompile(`^-?\d+(\.\d+)?$`)
)

type setting struct{ name, value string }

func (s setting) isNamedIn(text string) bool { return strings.Contains(strings.ToLower(text), s.name) }

// settings are in the order of their last change, since one may reset another.
type settings []setting

func (all settings) value(name string) string {
	if at := slices.IndexFunc(all, func(s setting) bool { return s.name == name }); at >= 0 {
		return all[at].value
	}
	return ""
}

func (all settings) without(name string) settings {
	return slices.DeleteFunc(slices.Clone(all), func(s setting) bool { return s.name == name })
}

func (all settings) with(changed setting) settings { return append(all.without(changed.name), changed) }

// A state is what a session knows of the server's side of it.
type state struct {
	flags   uint16   // the server's latest status
	current settings // of this connection
	// restored is set once on_connect has run and chosen is in force. What changes from then on, the program has chosen.
	restored   bool
	chosen     settings
	autocommit string // as of the last restored connection, or ""
	// fleeting says that the program made state that no other connection can have.
	fleeting bool
}

func (s *state) change(changed setting) {
	if slices.Contains(unrepeated, changed.name) {
		return
	}
	if s.current = s.current.with(changed); s.restored {
		s.chosen = s.chosen.with(changed)
	}
}

// follow takes the outcomes of the statements in text.
func (s *state) follow(text string, outcomes []outcome) {
	var passing []string // searched for only if something has changed
	for _, ended := range outcomes {
		s.flags = ended.flags
		for _, changed := range ended.changes {
			if passing == nil {
				passing = append(forOneStatement.FindAllString(text, -1), "")
			}
			if changed.name == database || !slices.ContainsFunc(passing, changed.isNamedIn) {
				s.change(changed)
			}
		}
		s.fleeting = s.fleeting || s.restored && ended.stateChanged && len(ended.changes) == 0
	}
	if s.restored {
		s.autocommit = "0"
		if s.flags&statusAutocommit != 0 {
			s.autocommit = "1"
		}
	}
}

// followText notes what a successful statement did that the server may not tell.
func (s *state) followText(text string) {
	if named := useStatement.FindStringSubmatch(text); named != nil {
		s.change(setting{database, named[1] + named[2]})
	}
	s.fleeting = s.fleeting || s.restored && takesLock.MatchString(text)
}

// command runs statements of our own, which are no choice of the program.
func (s *session) command(text string) error {
	defer func(restored bool) { s.restored = restored }(s.restored)
	s.restored = false
	s.tap.replies.begin(false)
	defer s.tap.replies.begin(false)
	_, err := s.conn.ExecContext(context.Background(), text, nil)
	s.follow(text, s.tap.replies.outcomes)
	return err
}

func refused(err error) bool { return errors.As(err, new(*gomysql.MySQLError)) }

// learnCollation makes up for SET NAMES, which is reported without its COLLATE.
func (s *session) learnCollation(outcomes []outcome) {
	if slices.ContainsFunc(outcomes, func(ended outcome) bool { return ended.changes.value("character_set_connection") != "" }) &&
		s.command(tellCollation) == nil {
		s.change(setting{collation, s.current.value(collation)})
	}
}

func (s *session) apply(wanted setting) (err error) {
	if wanted.name == database {
		return s.use(wanted.value)
	}
	// The server tells a value without its type. Hexadecimal reads the same in any sql_mode and character set.
	literals := []string{fmt.Sprintf("_utf8mb4 x'%x'", wanted.value)}
	if wanted.value == "" {
		literals = append(literals, "NULL")
	} else if numeral.MatchString(wanted.value) {
		literals = slices.Insert(literals, 0, wanted.value)
	}
	for _, literal := range literals {
		if err = s.command("SET SESSION " + quoteName(wanted.name) + " = " + literal); !refused(err) {
			break
		}
	}
	return err
}

func quoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func (s *session) use(name string) (err error) {
	if name == "" || name == s.current.value(database) {
		return nil
	}
	// The server told the name in UTF-8.
	if charset := s.current.value(clientCharset); charset != "" && charset != "utf8mb4" {
		if err := s.apply(setting{clientCharset, "utf8mb4"}); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, s.apply(setting{clientCharset, charset})) }()
	}
	if err = s.command("USE " + quoteName(name)); err == nil {
		s.current = s.current.with(setting{database, name})
	}
	return err
}

// restore follows on_connect, as the program's choices did. A variable that the server refuses fails it once, and is given up.
func (s *session) restore() error {
	for _, wanted := range s.chosen {
		err := s.apply(wanted)
		if err == nil || errors.Is(err, &gomysql.MySQLError{Number: errnoReadOnlyVariable}) {
			continue
		}
		if wanted.name != database && refused(err) {
			s.chosen = s.chosen.without(wanted.name)
		}
		return err
	}
	if s.autocommit != "" {
		if err := s.command("SET autocommit = " + s.autocommit); err != nil {
			return err
		}
	}
	if s.fleeting {
		s.warn("reconnected without the locks, user variables and temporary tables of the last connection")
	}
	s.restored, s.fleeting = true, false
	s.follow("", nil)
	return nil
}

// under runs prepare with the settings that a statement was first prepared with.
func (s *session) under(then settings, prepare func() error) (err error) {
	now := s.current
	for _, name := range boundAtPrepare {
		if then.value(name) == now.value(name) || !slices.Contains(then, setting{name, then.value(name)}) {
			continue
		}
		if err := s.apply(setting{name, then.value(name)}); err != nil {
			return err
		}
		defer func() {
			if failure := s.apply(setting{name, now.value(name)}); failure != nil {
				_ = s.conn.Close() // no request may run with the statement's settings
				err = failure
			}
		}()
	}
	return prepare()
}
