package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
)

// sqlStore is what SQLite and MySQL have in common.
type sqlStore struct {
	readers, writers *sql.DB
	load, save       *sql.Stmt
	// saveArgs returns the arguments of save, which changes no row in a conflict.
	saveArgs func(w *Write) []any
}

// prepare closes the store if it fails.
func (s *sqlStore) prepare(ctx context.Context, create, save string) (err error) {
	const load = "SELECT version, record FROM " + tableName + " WHERE kind = ? AND id = ?"
	// An account that may not make tables can still use one.
	_, notMade := s.writers.ExecContext(ctx, create)
	if s.load, err = s.readers.PrepareContext(ctx, load); err == nil {
		_, err = s.Load(ctx, Key{})
	}
	if err == nil {
		s.save, err = s.writers.PrepareContext(ctx, save)
	}
	if err != nil {
		_ = s.Close() // the first error is the one that matters
		return cmp.Or(notMade, err)
	}
	return nil
}

func (s *sqlStore) Load(ctx context.Context, key Key) (Record, error) {
	record := Record{Key: key}
	err := s.load.QueryRowContext(ctx, key.Kind, key.ID).Scan(&record.Version, &record.Data)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return record, err
}

func (s *sqlStore) Save(ctx context.Context, writes []Write) []error {
	results := make([]error, len(writes))
	if err := s.commit(ctx, writes, results); err != nil {
		return forAll(writes, err)
	}
	return results
}

func (s *sqlStore) commit(ctx context.Context, writes []Write, results []error) error {
	tx, err := s.writers.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // after a commit it does nothing
	// Transactions that lock their rows in one order do not deadlock.
	order := make([]int, len(writes))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(writes[a].Kind, writes[b].Kind), cmp.Compare(writes[a].ID, writes[b].ID))
	})
	save := tx.StmtContext(ctx, s.save)
	for _, i := range order {
		result, err := save.ExecContext(ctx, s.saveArgs(&writes[i])...)
		if err != nil {
			return err
		}
		if changed, err := result.RowsAffected(); err != nil {
			return err
		} else if changed == 0 {
			results[i] = ErrConflict
		}
	}
	return tx.Commit()
}

func (s *sqlStore) Scan(ctx context.Context, visit func(Record) error) error {
	rows, err := s.readers.QueryContext(ctx, "SELECT kind, id, version, record FROM "+tableName+" ORDER BY kind, id")
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }() // Err reports what it could
	for rows.Next() {
		var r Record
		if err := rows.Scan(&r.Kind, &r.ID, &r.Version, &r.Data); err != nil {
			return err
		}
		if err := visit(r); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (s *sqlStore) Close() error { return errors.Join(s.readers.Close(), s.writers.Close()) }
