package main

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"

	_ "modernc.org/sqlite" // the driver
)

// The tables must be new, because line numbers are unique only within one input.
const schema = `
	PRAGMA journal_mode = wal;
	CREATE TABLE payments (
		line       INTEGER PRIMARY KEY,
		id         TEXT NOT NULL,
		account    TEXT NOT NULL,
		euro_cents INTEGER NOT NULL);
	CREATE TABLE dead_letters (
		line   INTEGER PRIMARY KEY,
		text   TEXT NOT NULL,
		reason TEXT NOT NULL)`

// A ledger is the database that all the processes share.
type ledger struct{ *sql.DB }

func openLedger(path string) (ledger, error) {
	db, err := sql.Open("sqlite", "file:"+url.PathEscape(path)+"?_pragma=busy_timeout(30000)&_txlock=immediate")
	return ledger{db}, err
}

// store commits a batch. A row that was delivered before changes nothing.
func (l ledger) store(ctx context.Context, batch []*row) error {
	tx, err := l.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it only matters after another error
	insert, err := tx.Prepare(`INSERT INTO payments VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING`)
	if err != nil {
		return err
	}
	for _, r := range batch {
		if _, err := insert.Exec(r.line, r.ID, r.Account, r.euroCents); err != nil {
			return fmt.Errorf("storing line %s: %w", r.line, err)
		}
	}
	return tx.Commit()
}

func (l ledger) bury(ctx context.Context, m message, reason error) error {
	_, err := l.ExecContext(ctx, `INSERT INTO dead_letters VALUES (?, ?, ?) ON CONFLICT DO NOTHING`, m.line, string(m.text), reason.Error())
	return err
}

func (l ledger) totals() (stored, dead int64, err error) {
	err = l.QueryRow(`SELECT (SELECT count(*) FROM payments), (SELECT count(*) FROM dead_letters)`).Scan(&stored, &dead)
	return stored, dead, err
}
