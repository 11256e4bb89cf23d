package store

import (
	"context"
	"database/sql"
	"net/url"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // registers the driver
)

const sqliteReaders = 4

// With synchronous FULL each commit waits for the disk. macOS needs fullfsync for that.
const sqliteOptions = "_pragma=busy_timeout(5000)&_pragma=synchronous(FULL)&_pragma=fullfsync(1)&_txlock=immediate"

type sqliteStore struct{ sqlStore }

func openSQLite(ctx context.Context, path string) (Store, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	source := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: sqliteOptions}
	s := &sqliteStore{sqlStore{saveArgs: func(w *Write) []any { return []any{w.Kind, w.ID, w.Version, []byte(w.Data), w.Replaces} }}}
	if s.readers, err = sql.Open("sqlite", source.String()); err != nil {
		return nil, err
	}
	if s.writers, err = sql.Open("sqlite", source.String()+"&_pragma=journal_mode(WAL)"); err != nil {
		return nil, err
	}
	s.readers.SetMaxOpenConns(sqliteReaders)
	s.readers.SetMaxIdleConns(sqliteReaders)
	s.writers.SetMaxOpenConns(1)
	return s, s.prepare(ctx,
		"CREATE TABLE IF NOT EXISTS "+tableName+
			" (kind TEXT NOT NULL, id TEXT NOT NULL, version INTEGER NOT NULL, record BLOB NOT NULL, PRIMARY KEY (kind, id))",
		"INSERT INTO "+tableName+" (kind, id, version, record) VALUES (?, ?, ?, ?)"+
			" ON CONFLICT DO UPDATE SET version = excluded.version, record = excluded.record WHERE version = ?")
}

func (*sqliteStore) Doubts(context.Context) []string { return nil }
