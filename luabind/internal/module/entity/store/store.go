// Package store keeps the records of entities: in SQLite, Redis, MySQL, MongoDB or memory. It knows no Lua.
//
// Each record has a version, and a write names the version that it replaces. That comparison is
// the only lock: whoever has lost an entity without knowing it fails there. No store repeats a
// write by itself, since the second try would meet the first and report a conflict.
package store

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// The limits, in bytes. A record is far below what MongoDB and MySQL take in one message by default.
const (
	MaxKind   = 64
	MaxID     = 255
	MaxRecord = 4 << 20
)

// Timeout bounds opening a store, one read, and one commit.
const Timeout = 10 * time.Second

// tableName is also the name of MongoDB's collection.
const tableName = "luanet_entities"

// ErrConflict is the result of a write that found another version than it was to replace.
var ErrConflict = errors.New("the store has another version")

// A Key names an entity.
type Key struct{ Kind, ID string }

func (k Key) String() string { return fmt.Sprintf("%s %q", k.Kind, k.ID) }

// Joined is the key as one string. No kind has a colon.
func (k Key) Joined() string { return k.Kind + ":" + k.ID }

// Split undoes Joined.
func Split(joined string) Key {
	kind, id, _ := strings.Cut(joined, ":")
	return Key{kind, id}
}

// CheckKind returns an error unless kind can name a kind of entity.
func CheckKind(kind string) error {
	odd := func(r rune) bool {
		return r == ':' || r == utf8.RuneError || unicode.IsSpace(r) || unicode.IsControl(r)
	}
	if kind == "" || len(kind) > MaxKind || strings.ContainsFunc(kind, odd) {
		return fmt.Errorf("a kind is the name of a service: 1 to %d bytes, with no space or colon; got %.80q", MaxKind, kind)
	}
	return nil
}

// CheckID returns an error unless an id of that many bytes is allowed.
func CheckID(length int) error {
	if length == 0 || length > MaxID {
		return fmt.Errorf("an id has 1 to %d bytes; got %d", MaxID, length)
	}
	return nil
}

// A Record is what is stored of an entity. Version 0 is none.
type Record struct {
	Key
	Version int64
	Data    string
}

// A Write stores its record if the stored version is Replaces, or if there is no record.
type Write struct {
	Record
	Replaces int64
}

// A Store may be used by any goroutine.
type Store interface {
	Load(ctx context.Context, key Key) (Record, error)
	// Save returns a result for each write, and nil only for one that is durable. After
	// an error other than ErrConflict, the write may or may not have been made. No key may come twice.
	Save(ctx context.Context, writes []Write) []error
	// Scan visits each record once, until visit returns an error.
	Scan(ctx context.Context, visit func(Record) error) error
	// Doubts returns those of the server's settings under which it may lose a write that it has acknowledged.
	Doubts(ctx context.Context) []string
	Close() error
}

func forAll(writes []Write, err error) []error {
	results := make([]error, len(writes))
	for i := range results {
		results[i] = err
	}
	return results
}

// A Place is the path of a SQLite file, or the URL of a server.
type Place string

var servers = map[string]func(ctx context.Context, url string) (Store, error){
	"redis": openRedis, "rediss": openRedis, "mysql": openMySQL, "mongodb": openMongo, "mongodb+srv": openMongo,
}

// parts returns the scheme in lower case, and what follows it.
func (p Place) parts() (scheme, rest string, isURL bool) {
	scheme, rest, isURL = strings.Cut(strings.TrimSpace(string(p)), "://")
	return strings.ToLower(scheme), rest, isURL
}

// IsFile reports whether the place is a local file.
func (p Place) IsFile() bool {
	_, _, isURL := p.parts()
	return !isURL
}

// String leaves out the login and the options, which may hold a password.
func (p Place) String() string {
	scheme, rest, isURL := p.parts()
	if !isURL {
		return string(p)
	}
	rest, _, _ = strings.Cut(rest[strings.LastIndex(rest, "@")+1:], "?")
	return scheme + "://" + rest
}

// Check returns an error for a URL that no store takes.
func (p Place) Check() error {
	if scheme, _, isURL := p.parts(); isURL && servers[scheme] == nil {
		return fmt.Errorf("%q is neither a file nor a redis://, mysql:// or mongodb:// URL", p)
	}
	return nil
}

// Open connects, and makes the file or the table if there is none.
func (p Place) Open(ctx context.Context) (Store, error) {
	if err := p.Check(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	scheme, rest, isURL := p.parts()
	if !isURL {
		return openSQLite(ctx, string(p))
	}
	opened, err := servers[scheme](ctx, scheme+"://"+rest)
	if malformed, ok := errors.AsType[*url.Error](err); ok && malformed.Op == "parse" {
		// Its text would show the password.
		err = errors.New("the URL is malformed; write special characters in a password as %XX")
	}
	return opened, err
}

// Explain names the store in an error.
func (p Place) Explain(err error) error { return fmt.Errorf("the entity store %s: %w", p, err) }
