package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"

	_ "modernc.org/sqlite" // the driver
)

const (
	schema = `CREATE TABLE IF NOT EXISTS payments (
		seq        INTEGER PRIMARY KEY, -- within an account, the order of the input
		id         TEXT NOT NULL UNIQUE,
		account    TEXT NOT NULL,
		cents      INTEGER NOT NULL,
		currency   TEXT NOT NULL,
		euro_cents INTEGER NOT NULL)`
	insert = `INSERT INTO payments (id, account, cents, currency, euro_cents) VALUES (?, ?, ?, ?, ?)
		ON CONFLICT (id) DO NOTHING`
)

type ledger struct{ *sql.DB }

func openLedger(path string) (ledger, error) {
	db, err := sql.Open("sqlite", "file:"+url.PathEscape(path)+"?_pragma=busy_timeout(5000)&_pragma=journal_mode(wal)")
	if err != nil {
		return ledger{}, err
	}
	if _, err := db.Exec(schema); err != nil {
		return ledger{}, errors.Join(err, db.Close())
	}
	return ledger{db}, nil
}

// store writes the batch in one transaction, and rejects each row whose id is there
// already, so that a second run stores nothing twice. It ignores cancellation: a
// batch is quick, and a commit that was interrupted may or may not have happened.
func (l ledger) store(_ context.Context, batch []*row) error {
	tx, err := l.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it only matters after another error
	statement, err := tx.Prepare(insert)
	if err != nil {
		return err
	}
	var repeats []*row
	for _, r := range batch {
		result, err := statement.Exec(r.ID, r.Account, *r.Cents, r.Currency, r.euroCents)
		if err != nil {
			return fmt.Errorf("storing line %d: %w", r.Number, err)
		}
		added, err := result.RowsAffected()
		if err != nil {
			return err
		}
		if added == 0 {
			repeats = append(repeats, r)
		}
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	for _, r := range repeats {
		r.rejection = fmt.Errorf("the id %q is stored already", r.ID)
	}
	return nil
}
