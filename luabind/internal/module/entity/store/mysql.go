package store

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"strings"

	"github.com/go-sql-driver/mysql"
)

const mysqlConnections = 8

type mysqlStore struct{ sqlStore }

func openMySQL(ctx context.Context, text string) (Store, error) {
	address, err := url.Parse(text)
	if err != nil {
		return nil, err
	}
	config, err := mysql.ParseDSN("tcp(" + address.Host + ")/?" + address.RawQuery)
	if err != nil {
		return nil, err
	}
	if config.DBName = strings.Trim(address.Path, "/"); config.DBName == "" {
		return nil, errors.New("the URL names no database, as in mysql://user:password@host:3306/game")
	}
	config.User, config.ClientFoundRows, config.Logger = address.User.Username(), false, &mysql.NopLogger{}
	config.Passwd, _ = address.User.Password()
	// A commit takes no context.
	config.ReadTimeout, config.WriteTimeout = Timeout, Timeout
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	pool := sql.OpenDB(connector)
	pool.SetMaxOpenConns(mysqlConnections)
	pool.SetMaxIdleConns(mysqlConnections)
	s := &mysqlStore{sqlStore{readers: pool, writers: pool, saveArgs: func(w *Write) []any {
		return []any{w.Kind, []byte(w.ID), w.Version, []byte(w.Data), w.Replaces, w.Replaces}
	}}}
	// The version is assigned last, since a later assignment sees an earlier one.
	return s, s.prepare(ctx,
		"CREATE TABLE IF NOT EXISTS "+tableName+" (kind VARBINARY(64) NOT NULL, id VARBINARY(255) NOT NULL,"+
			" version BIGINT NOT NULL, record MEDIUMBLOB NOT NULL, PRIMARY KEY (kind, id)) ENGINE = InnoDB",
		"INSERT INTO "+tableName+" (kind, id, version, record) VALUES (?, ?, ?, ?) ON DUPLICATE KEY UPDATE"+
			" record = IF(version = ?, VALUES(record), record), version = IF(version = ?, VALUES(version), version)")
}

func (s *mysqlStore) Doubts(ctx context.Context) []string {
	var flush string
	if s.readers.QueryRowContext(ctx, "SELECT @@innodb_flush_log_at_trx_commit").Scan(&flush) == nil && (flush == "0" || flush == "2") {
		return []string{"innodb_flush_log_at_trx_commit is " + flush + ", and should be 1"}
	}
	return nil
}
